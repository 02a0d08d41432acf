/* The fine-tuning loop, with its scoring, saves and stops. */
#include <math.h>
#include <stdio.h>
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
    program_check(keeper_log(&job->keeper, line, &error), &error);
}

static void close_logs(struct job *job, const char *reason) {
    struct error error;
    progress_end();
    program_check(keeper_close(&job->keeper, job->tuner.engine.step, reason, &error), &error);
}

/* The weights that are scored. */
static float *current_weights(const struct job *job) {
    return job->recipe.ensembles ? job->tuner.history.mean : job->tuner.engine.model->weights;
}

enum { MOST_ARRAYS = STATE_ARRAYS + MOST_TEACHER_STEPS + 2 };

/* A finished run has its best weights alone; one that is to go on needs all its state. */
static struct state state_of(struct job *job, bool is_finished,
                             struct stored_array arrays[MOST_ARRAYS]) {
    struct engine *engine = &job->tuner.engine;
    json_t *metadata = engine_metadata(engine, recipe_to_json(job));
    metadata_set_object(metadata, "task", task_spec_to_json(&job->spec));
    json_object_set_new(metadata, "corpus", json_string(digest_text(job->data_digest).text));
    engine_arrays(engine, arrays);
    size_t count = STATE_ARRAYS + history_arrays(&job->tuner.history, arrays + STATE_ARRAYS);
    if (job->best_epoch) {
        metadata_set_object(
            metadata, "best",
            json_pack("{s:o,s:f}", "epoch", json_size(job->best_epoch), "score", job->best_score));
        arrays[count++] = (struct stored_array){{BEST_PREFIX}, job->tuner.best};
    }
    if (is_finished)
        arrays[0].flat = job->best_epoch ? job->tuner.best : current_weights(job);
    return (struct state){engine, metadata, arrays, is_finished ? 1 : count};
}

static void save_state(struct job *job) {
    struct stored_array arrays[MOST_ARRAYS];
    struct error error;
    program_check(keeper_save(&job->keeper, state_of(job, false, arrays), &error), &error);
}

static int stop(struct job *job, const char *reason) {
    const char *folder = job->options.keeping.run_dir;
    struct phrase why;
    snprintf(why.text, sizeof why.text, "%s", reason);
    save_state(job);
    close_logs(job, why.text);
    (folder ? program_note : program_warn)(
        "stopped by %s after step %zu; the same command goes on %s %s", why.text,
        job->tuner.engine.step, folder ? "from" : "with --resume", job->keeper.saved_path);
    return EXIT_RESUMABLE;
}

static void write_trace(struct job *job, const struct feature *feature, size_t index) {
    const struct dataset *dataset = job->train.dataset;
    json_add_line(
        &job->keeper.traced,
        json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "step", json_size(job->tuner.engine.step + 1),
                  "sequence", json_size(index), "example", json_size(feature->example), "input",
                  json_ids(dataset->ids.ids + feature->first_id, feature->length), "positions",
                  json_ids(dataset->positions.ids + feature->first_row, feature->count), "targets",
                  dataset_trace_targets(dataset, feature)));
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
        weight += loss_terms(train->dataset, &train->dataset->features[number]);
        *id_list_extend(batch, 1) = number;
    }
    return weight;
}

static void report_step(struct job *job, double loss, double rate, double norm) {
    size_t step = job->tuner.engine.step;
    double pace = (double)job->examples_done / progress_seconds(&job->progress);
    if (step % job->options.keeping.log_every == 0 ||
        step == size_min(job->steps, job->options.keeping.stop_at))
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

/* Takes a step, or returns why some rank abandoned it. */
static const char *take_step(struct job *job, struct id_list *batch) {
    struct tuner *tuner = &job->tuner;
    struct engine *engine = &tuner->engine;
    const struct recipe *recipe = &job->recipe;
    size_t step = engine->step + 1, weight = deal_batch(job, batch);
    struct span_of_work share = ranks_share_of(batch->count);
    struct drill drill = {job->train.dataset, .dropout = recipe->dropout,
                          .key = random_at(random_key(recipe->seed, RANDOM_STEP), step),
                          .first_index = share.first};
    double loss = 0, norm;
    struct error error;
    const char *reason = NULL;
    for (size_t end = share.first + share.count;
         !(reason = stop_reason()) && drill.first_index < end; drill.first_index += drill.count) {
        drill.features = batch->ids + drill.first_index;
        drill.count = size_min(tuner->micro_batch, end - drill.first_index);
        program_check(tuner_learn(tuner, &drill, share_of(1, weight), &loss, &error), &error);
        for (size_t i = 0; job->options.keeping.trace && i < drill.count; i++)
            write_trace(job, &drill.dataset->features[drill.features[i]], drill.first_index + i);
    }
    if ((reason = ranks_any(reason)))
        return reason;
    ranks_add_figures(&loss, 1);
    program_check(engine_measure(engine, &norm, &error), &error);
    if (!isfinite(loss) || !isfinite(norm)) {
        save_state(job);
        close_logs(job, "not finite");
        program_die("step %zu: the %s is not finite; the state before it is in %s; start again "
                    "with a lower --lr",
                    step, isfinite(loss) ? "gradient" : "loss", job->keeper.saved_path);
    }
    struct adamw_settings adamw = {scheduled_rate(recipe->lr, job->warmup, job->steps, step),
                                   recipe->clip,
                                   recipe->weight_decay,
                                   0.9,
                                   recipe->beta2,
                                   recipe->epsilon};
    optimizer_step(&engine->optimizer, engine->model, &adamw, ++engine->step, norm);
    history_note(&tuner->history, engine);
    program_check(keeper_end_step(&job->keeper, &error), &error);
    job->examples_done += batch->count;
    report_step(job, loss / (double)weight, adamw.rate, norm);
    return NULL;
}

static double score_part(struct job *job, struct part *dev, size_t epoch) {
    const struct task *task = job->task;
    struct evaluation evaluation = {task, &job->spec.labels};
    struct error error;
    program_check(
        tuner_predict(&job->tuner, dev->dataset, dev->features.ids, dev->features.count, &error),
        &error);
    for (size_t i = 0; i < dev->examples.count; i++) {
        dataset_reduce_outputs(dev->dataset, dev->examples.ids[i]);
        evaluation_add_example(&evaluation, dev->dataset, dev->examples.ids[i]);
    }
    json_t *scores = evaluation_scores(&evaluation);
    double headline = evaluation_headline(&evaluation, scores);
    log_event(job, "valid",
              json_pack("{s:o,s:o,s:o}", "epoch", json_size(epoch), "dev",
                        json_size((size_t)(dev - job->devs)), "scores", scores));
    program_note("epoch %zu, %s: %s %.2f", epoch, dev->name, task->metric, headline);
    evaluation_free(&evaluation);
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
    job->device->run->copy(job->device, job->tuner.best, current_weights(job),
                           model->size * sizeof(float));
}

static void introduce(const struct job *job) {
    const struct task_spec *spec = &job->spec;
    struct buffer text = {0};
    buffer_printf(&text, "%s from %s", units_of(job->train.examples.count, "example").text,
                  job->train.name);
    if (spec->label)
        buffer_printf(&text, " (text: %s%s%s; label: %s)", spec->texts[0],
                      spec->texts[1] ? ", " : "", spec->texts[1] ? spec->texts[1] : "",
                      spec->label);
    if (spec->labels.count)
        buffer_printf(&text, ", with %s", units_of(spec->labels.count, "label").text);
    program_note("%s", text.data);
    buffer_free(&text);
    program_note("%s of %s at rate %g, on %s%s%s", units_of(job->recipe.epochs, "epoch").text,
                 units_of(job->epoch_steps, "step").text, job->recipe.lr, job->device->description,
                 *job->device->choice ? ", since " : "", job->device->choice);
    if (job->resumes)
        program_note("going on after step %zu, from %s", job->origin->step, job->origin->name);
    if (ranks_place()->count > 1)
        program_note("%zu ranks share each batch", ranks_place()->count);
    tell_rates(job);
}

static void begin(struct job *job) {
    struct tuner *tuner = &job->tuner;
    struct engine *engine = &tuner->engine;
    struct error error;
    program_check(
        job->resumes ? engine_load(engine, job->origin, true, &error)
                     : tuner_adopt(tuner, job->origin, &job->spec.prompt, job->recipe.seed, &error),
        &error);
    program_check(
        history_begin(&tuner->history, engine, job->resumes ? job->origin : NULL, &error) &&
            (!job->best_epoch || weights_load(engine->model, engine->staging, tuner->best,
                                              job->origin, BEST_PREFIX, &error)),
        &error);
    json_t *facts = json_pack("{s:s,s:[o,o,o]}", "its data", digest_text(job->data_digest).text,
                              "its options", recipe_to_json(job), task_spec_to_json(&job->spec),
                              architecture_to_json(&engine->model->architecture));
    program_check(keeper_begin(&job->keeper, engine, job->resumes, facts, &error), &error);
    log_event(job, job->resumes ? "resume" : "start",
              json_pack("{s:o,s:o,s:o,s:s,s:o}", "task", task_spec_to_json(&job->spec), "options",
                        recipe_to_json(job), "examples", json_size(job->train.examples.count),
                        "device", job->device->description, "ranks",
                        json_size(ranks_place()->count)));
    introduce(job);
    job->progress = progress_begin(share_of(engine->step, job->steps));
}

int fine_tune(struct job *job) {
    const struct keeping *keeping = &job->options.keeping;
    const size_t *step = &job->tuner.engine.step;
    stop_listen(job->deadline);
    begin(job);
    struct id_list batch = {0};
    size_t last_step = size_min(job->steps, keeping->stop_at);
    const char *reason = NULL;
    while (*step < last_step && !(reason = take_step(job, &batch))) {
        bool ends_epoch = *step % job->epoch_steps == 0;
        if (ends_epoch)
            score_epoch(job);
        if (keeping->run_dir && (ends_epoch || *step == last_step ||
                                 *step % (keeping->save_every ? keeping->save_every : 1000) == 0))
            save_state(job);
    }
    id_list_free(&batch);
    if (reason)
        return stop(job, reason);
    bool is_finished = keeping->stop_at > job->steps;
    struct stored_array arrays[MOST_ARRAYS];
    struct error error;
    program_check(keeper_save_result(&job->keeper, state_of(job, is_finished, arrays), &error),
                  &error);
    close_logs(job, NULL);
    if (job->best_epoch && is_finished)
        program_note("kept epoch %zu, with %s %.2f", job->best_epoch, job->task->metric,
                     job->best_score);
    return EXIT_SUCCESS;
}
