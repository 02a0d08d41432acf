/* The fine-tuning loop, with its scoring, saves and stops. */
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/random.h"
#include "base/stop.h"
#include "job.h"
#include "train/journal.h"

#define BEST_PREFIX OPTIMIZER_PREFIX "best."

/* Takes the line's other `members`. */
static void log_event(struct job *job, const char *event, json_t *members) {
    struct error error;
    json_t *line = journal_line(event, job->tuner.engine.step);
    json_object_update_new(line, members);
    program_check(journals_write(job->logs, COUNT_OF(job->logs), line, &error), &error);
}

static void close_logs(struct job *job) {
    struct error error;
    progress_end();
    program_check(output_commit(job->logs[0], &error) && output_commit(job->logs[1], &error) &&
                      output_commit(job->trace, &error),
                  &error);
}

/* The result has the best weights alone; a run that is to go on needs all its state. */
static void save(struct job *job, struct output *output, bool is_result, struct error *error) {
    struct engine *engine = &job->tuner.engine;
    json_t *metadata = engine_metadata(engine, recipe_to_json(job));
    metadata_set_object(metadata, "task", assignment_to_json(&job->assignment));
    json_object_set_new(metadata, "corpus", json_string(digest_text(job->data_digest).text));
    if (job->best_epoch)
        metadata_set_object(
            metadata, "best",
            json_pack("{s:o,s:f}", "epoch", json_size(job->best_epoch), "score", job->best_score));
    struct stored_array arrays[STATE_ARRAYS + 1];
    engine_arrays(engine, arrays);
    arrays[STATE_ARRAYS] = (struct stored_array){BEST_PREFIX, job->tuner.best};
    if (is_result && job->best_epoch)
        arrays[0].flat = job->tuner.best;
    program_check(engine_save(engine, metadata, arrays,
                              is_result ? 1 : STATE_ARRAYS + (size_t)(job->best_epoch > 0), output,
                              error),
                  error);
}

/* The caller frees the path. */
static char *save_state(struct job *job) {
    size_t step = job->tuner.engine.step;
    char *path = run_dir_saving_path(&job->dir, job->options.output, program_name(), step);
    struct error error;
    if (job->saved_step != step)
        save(job, output_open(path, OUTPUT_BINARY, &error), false, &error);
    job->saved_step = step;
    if (job->options.run_dir)
        run_dir_prune(&job->dir, 0);
    return path;
}

static int stop(struct job *job) {
    char *path = save_state(job);
    log_event(job, "stop", json_pack("{s:s}", "reason", stop_reason()));
    close_logs(job);
    output_abandon(job->output);
    (job->options.run_dir ? program_note : program_warn)(
        "stopped by %s after step %zu; the same command goes on %s %s", stop_reason(),
        job->tuner.engine.step, job->options.run_dir ? "from" : "with --resume", path);
    free(path);
    return EXIT_RESUMABLE;
}

static void write_trace(const struct job *job, const struct feature *feature, size_t index) {
    const struct dataset *dataset = job->train.dataset;
    enum task_kind kind = tasks[job->options.task].kind;
    json_write_line(
        job->trace,
        json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "step", json_size(job->tuner.engine.step + 1),
                  "sequence", json_size(index), "example", json_size(feature->example), "input",
                  json_ids(dataset->ids.ids + feature->first_id, feature->length), "positions",
                  json_ids(dataset->positions.ids + feature->first_row, feature->count), "targets",
                  kind <= TASK_NUMBER
                      ? json_pack("[f]", dataset->examples[feature->example].gold)
                      : json_ids(dataset->targets.ids + feature->first_row, feature->count)));
}

/* Each epoch has its own order, and its last batch may be short. Returns what the loss is divided
 * by. */
static size_t deal_batch(const struct job *job, struct id_list *batch) {
    const struct part *train = &job->train;
    size_t step = job->tuner.engine.step, first = step % job->epoch_steps * job->recipe.batch,
           weight = 0;
    uint64_t key = random_at(random_key(job->recipe.seed, RANDOM_ORDER), step / job->epoch_steps);
    batch->count = 0;
    for (size_t i = first; i < size_min(first + job->recipe.batch, train->features.count); i++) {
        uint32_t number = train->features.ids[random_permute(key, i, train->features.count)];
        weight += feature_weight(train->dataset, &train->dataset->features[number]);
        if (job->trace)
            write_trace(job, &train->dataset->features[number], batch->count);
        *id_list_extend(batch, 1) = number;
    }
    return weight;
}

static void report_step(struct job *job, double loss, double rate, double norm) {
    size_t step = job->tuner.engine.step;
    double pace = (double)job->examples_done / progress_seconds(&job->progress);
    if (step % job->options.log_every == 0 || step == size_min(job->steps, job->options.stop_at))
        log_event(job, "train",
                  json_pack("{s:f,s:f,s:f,s:f,s:o}", "epoch", share_of(step, job->epoch_steps),
                            "loss", loss, "lr", rate, "grad_norm", norm, "sequences_per_second",
                            json_figure(pace)));
    if (!progress_is_due(&job->progress))
        return;
    char *text =
        string_new("step %zu/%zu, loss %.3f, %.0f sequences/s", step, job->steps, loss, pace);
    progress_show(&job->progress, share_of(step, job->steps), text);
    free(text);
}

/* Returns false if the step was abandoned. */
static bool take_step(struct job *job, struct id_list *batch) {
    struct tuner *tuner = &job->tuner;
    struct engine *engine = &tuner->engine;
    size_t step = engine->step + 1, weight = deal_batch(job, batch);
    uint64_t key = random_at(random_key(job->recipe.seed, RANDOM_STEP), step);
    double loss = 0, norm;
    struct error error;
    for (size_t first = 0; first < batch->count; first += tuner->micro_batch) {
        if (stop_reason())
            return false;
        program_check(tuner_learn(tuner, job->train.dataset, batch->ids + first,
                                  size_min(tuner->micro_batch, batch->count - first),
                                  job->recipe.dropout, key, first, share_of(1, weight), &loss,
                                  &error),
                      &error);
    }
    program_check(optimizer_measure(&engine->optimizer, engine->model, &norm, &error), &error);
    if (!isfinite(loss) || !isfinite(norm))
        program_die("step %zu: the %s is not finite; the state before it is in %s; start again "
                    "with a lower --lr",
                    step, isfinite(loss) ? "gradient" : "loss", save_state(job));
    struct adamw_settings adamw = {scheduled_rate(job->recipe.lr, job->warmup, job->steps, step),
                                   0,
                                   job->recipe.weight_decay,
                                   0.9,
                                   0.98,
                                   1e-6};
    optimizer_step(&engine->optimizer, engine->model, &adamw, ++engine->step, norm);
    job->examples_done += batch->count;
    report_step(job, loss / (double)weight, adamw.rate, norm);
    return true;
}

static double score_part(struct job *job, struct part *dev, size_t epoch) {
    const struct task *task = &tasks[job->options.task];
    struct judged judged = {task, &job->assignment.labels};
    struct error error;
    program_check(
        tuner_predict(&job->tuner, dev->dataset, dev->features.ids, dev->features.count, &error),
        &error);
    for (size_t i = 0; i < dev->examples.count; i++)
        example_judge(dev->dataset, dev->examples.ids[i], &judged);
    json_t *scores = judged_scores(&judged);
    double headline = json_real_value(json_object_get(scores, task->metric));
    log_event(job, "valid",
              json_pack("{s:o,s:o,s:o}", "epoch", json_size(epoch), "dev",
                        json_size((size_t)(dev - job->devs)), "scores", scores));
    program_note("epoch %zu, %s: %s %.2f", epoch, dev->name, task->metric, headline);
    judged_free(&judged);
    return headline;
}

/* With several dev sets, the best epoch is the one with the best mean. */
static void score_epoch(struct job *job) {
    const struct model *model = job->tuner.engine.model;
    size_t epoch = job->tuner.engine.step / job->epoch_steps;
    double score = 0;
    for (size_t i = 0; i < job->dev_count; i++)
        score += score_part(job, &job->devs[i], epoch) / (double)job->dev_count;
    if (job->dev_count == 0 || (job->best_epoch && score <= job->best_score))
        return;
    job->best_epoch = epoch;
    job->best_score = score;
    job->device->run->copy(job->device, job->tuner.best, model->weights,
                           model->size * sizeof(float));
}

static void introduce(const struct job *job) {
    const struct assignment *assignment = &job->assignment;
    struct buffer text = {0};
    buffer_printf(&text, "%s from %s", units_of(job->train.examples.count, "example").text,
                  job->train.name);
    if (assignment->label)
        buffer_printf(&text, " (text: %s%s%s; label: %s)", assignment->texts[0],
                      assignment->texts[1] ? ", " : "",
                      assignment->texts[1] ? assignment->texts[1] : "", assignment->label);
    if (assignment->labels.count)
        buffer_printf(&text, ", with %s", units_of(assignment->labels.count, "label").text);
    program_note("%s", text.data);
    buffer_free(&text);
    program_note("%s of %s at rate %g, on %s%s%s", units_of(job->recipe.epochs, "epoch").text,
                 units_of(job->epoch_steps, "step").text, job->recipe.lr, job->device->description,
                 *job->device->choice ? ", since " : "", job->device->choice);
    if (job->resumes)
        program_note("going on after step %zu, from %s", job->origin->step, job->origin->name);
    if (job->device->warning)
        program_warn("%s", job->device->warning);
}

static struct output *open_journal(const struct job *job, const char *path) {
    if (!path)
        return NULL;
    struct error error;
    struct output *journal =
        job->resumes ? journal_resume(path, job->tuner.engine.step, &(bool){false}, &error)
                     : journal_begin(path, &error);
    program_check(journal, &error);
    return journal;
}

static void begin(struct job *job) {
    struct engine *engine = &job->tuner.engine;
    struct error error;
    program_check(job->resumes ? engine_load(engine, job->origin, true, &error)
                               : engine_adopt(engine, job->origin, job->recipe.seed, NULL, &error),
                  &error);
    if (job->best_epoch)
        program_check(weights_load(engine->model, engine->staging, job->tuner.best, job->origin,
                                   BEST_PREFIX, &error),
                      &error);
    job->logs[0] = open_journal(job, job->dir.log_path);
    if (!output_would_replace(job->options.log, job->dir.log_path))
        job->logs[1] = open_journal(job, job->options.log);
    job->trace = open_journal(job, job->options.trace);
    log_event(job, job->resumes ? "resume" : "start",
              json_pack("{s:o,s:o,s:o,s:s}", "task", assignment_to_json(&job->assignment),
                        "options", recipe_to_json(job), "examples",
                        json_size(job->train.examples.count), "device", job->device->description));
    introduce(job);
    job->progress = progress_begin(share_of(engine->step, job->steps));
}

int fine_tune(struct job *job) {
    const struct options *options = &job->options;
    const size_t *step = &job->tuner.engine.step;
    stop_listen(job->deadline);
    begin(job);
    struct id_list batch = {0};
    size_t last_step = size_min(job->steps, options->stop_at);
    while (*step < last_step && take_step(job, &batch)) {
        bool ends_epoch = *step % job->epoch_steps == 0;
        if (ends_epoch)
            score_epoch(job);
        if (options->run_dir && (ends_epoch || *step == last_step ||
                                 *step % (options->save_every ? options->save_every : 1000) == 0))
            free(save_state(job));
    }
    id_list_free(&batch);
    if (*step < last_step)
        return stop(job);
    struct error error;
    if (job->output)
        save(job, job->output, options->stop_at > job->steps, &error);
    close_logs(job);
    if (job->best_epoch && options->stop_at > job->steps)
        program_note("kept epoch %zu, with %s %.2f", job->best_epoch, tasks[options->task].metric,
                     job->best_score);
    return EXIT_SUCCESS;
}
