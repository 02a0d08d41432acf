/* Fine-tuning's part in the loop. loop.h says what each function is for. */
#include "base/json.h"
#include "base/program.h"
#include "base/random.h"
#include "base/stop.h"
#include "finetune/finetuning.h"
#include "format/checkpoint_writer.h"
#include "model/stored_architecture.h"
#include "task/evaluation.h"
#include "task/loss.h"

#define BEST_ARRAY "best"

static bool load_best(struct finetuning *job, struct error *error) {
    json_t *best = checkpoint_object(job->run.origin, "best");
    job->best_epoch = (size_t)json_integer_value(json_object_get(best, "epoch"));
    job->best_score = json_number_value(json_object_get(best, "score"));
    json_decref(best);
    struct state state = {job->run.engine};
    if (job->best_epoch)
        state_add(&state, job->tuner.best, BEST_ARRAY);
    return state_load(&state, job->run.origin, error);
}

static bool start(void *self, struct error *error) {
    struct finetuning *job = self;
    const struct run *run = &job->run;
    bool is_unscored = run->resumes && checkpoint_text(run->origin, "unscored");
    job->scored_step = is_unscored ? SIZE_MAX : run->engine->step;
    return (run->resumes ? load_best(job, error)
                         : tuner_adopt(&job->tuner, run->origin, &job->spec.prompt,
                                       job->recipe.values.seed, error)) &&
           history_begin(&job->tuner.history, run->engine, run->resumes ? run->origin : NULL,
                         error);
}

static json_t *recorded_options(const struct finetuning *job) {
    json_t *options = recipe_to_json(&job->recipe.values);
    attention_options_record(&job->attention, options);
    return options;
}

static json_t *facts(void *self) {
    const struct finetuning *job = self;
    return json_pack("{s:s,s:[o,o,o]}", "its data", digest_text(job->splits.digest).text,
                     "its options", recorded_options(job), task_spec_to_json(&job->spec),
                     architecture_to_json(&job->run.engine->model->architecture));
}

static json_t *introduction(void *self) {
    struct finetuning *job = self;
    job->started = clock_seconds();
    return json_pack("{s:o,s:o,s:o}", "task", task_spec_to_json(&job->spec), "options",
                     recorded_options(job), "examples",
                     json_size(job->splits.train.examples.count));
}

static bool begin_step(void *self, struct step *step, struct error *error) {
    struct finetuning *job = self;
    const struct recipe *recipe = &job->recipe.values;
    const struct dataset *dataset = job->splits.train.dataset;
    (void)error;
    split_deal(&job->splits.train, recipe->seed, recipe->batch, step->number, &job->batch);
    job->loss_terms = 0;
    for (size_t i = 0; i < job->batch.count; i++)
        job->loss_terms += loss_terms(dataset, &dataset->features[job->batch.ids[i]]);
    step->sequences = ranks_slice(&job->run.ranks, job->batch.count).count;
    step->rate = scheduled_rate((struct schedule){recipe->lr, recipe->warmup, recipe->steps, 1},
                                step->number);
    step->last_stack = &job->run.engine->model->discriminator;
    return true;
}

static void trace(struct finetuning *job, size_t step, size_t index) {
    const struct dataset *dataset = job->splits.train.dataset;
    const struct feature *feature = &dataset->features[job->batch.ids[index]];
    json_add_line(&job->run.files.traced,
                  json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "step", json_size(step), "sequence",
                            json_size(index), "example", json_size(feature->example), "input",
                            json_ids(dataset->ids.ids + feature->first_id, feature->length),
                            "positions",
                            json_ids(dataset->positions.ids + feature->first_row, feature->count),
                            "targets", dataset_trace_targets(dataset, feature)));
}

static bool learn(void *self, const struct step *step, struct slice sequences,
                  const struct backward_listener *listener, struct error *error) {
    struct finetuning *job = self;
    const struct recipe *recipe = &job->recipe.values;
    size_t first = ranks_slice(&job->run.ranks, job->batch.count).first + sequences.first;
    struct micro_batch batch = {.dataset = job->splits.train.dataset,
                                .features = job->batch.ids + first,
                                .count = sequences.count,
                                .dropout = recipe->dropout,
                                .scale = ratio_of(1, job->loss_terms),
                                .key =
                                    random_at(random_key(recipe->seed, RANDOM_STEP), step->number),
                                .first_index = first};
    for (size_t i = 0; job->run.options.trace && i < sequences.count; i++)
        trace(job, step->number, first + i);
    return tuner_learn(&job->tuner, &batch, listener, error);
}

static bool end_step(void *self, struct step *step, struct error *error) {
    struct finetuning *job = self;
    double sum = tuner_take_loss(&job->tuner);
    bool ok = ranks_add_figures(&job->run.ranks, &sum, 1, error);
    step->loss = sum / (double)job->loss_terms;
    return ok;
}

double finetuning_speed(const struct finetuning *job) {
    return (double)job->sequences / (clock_seconds() - job->started);
}

static json_t *note_step(void *self, const struct step *step) {
    struct finetuning *job = self;
    history_note(&job->tuner.history, job->run.engine);
    job->sequences += job->batch.count;
    if (!step->is_logged)
        return NULL;
    return json_pack("{s:f,s:f,s:f,s:f,s:o}", "epoch",
                     ratio_of(step->number, job->recipe.values.epoch_steps), "loss", step->loss,
                     "lr", step->rate, "grad_norm", step->norm, "sequences_per_second",
                     json_figure(finetuning_speed(job)));
}

/* The weights that are scored. */
static float *current_weights(const struct finetuning *job) {
    return job->recipe.values.ensembles ? job->tuner.history.mean
                                        : job->run.engine->model->weights.master;
}

/* Gives the members of its line of the log, and adds to the `mean` over the dev sets. */
static json_t *score_dev(struct finetuning *job, size_t number, size_t epoch, double *mean) {
    const struct split *dev = &job->splits.devs[number];
    struct evaluation evaluation = {job->spec.task, &job->spec.labels};
    for (size_t i = 0; i < dev->examples.count; i++) {
        dataset_reduce_outputs(dev->dataset, dev->examples.ids[i]);
        evaluation_add_example(&evaluation, dev->dataset, dev->examples.ids[i]);
    }
    json_t *scores = evaluation_scores(&evaluation);
    *mean += evaluation_headline(&evaluation, scores) / (double)job->splits.dev_count;
    evaluation_free(&evaluation);
    return json_pack("{s:o,s:o,s:o}", "epoch", json_size(epoch), "dev", json_size(number), "scores",
                     scores);
}

/* Predicts for all the dev sets, unless the ranks agree to stop first. */
static bool predict_devs(struct finetuning *job, struct error *error) {
    for (size_t i = 0; i < job->splits.dev_count; i++) {
        const struct split *dev = &job->splits.devs[i];
        if (!tuner_predict(&job->tuner, dev->dataset, dev->features.ids, dev->features.count,
                           error))
            return false;
    }
    return run_agree_to_stop(&job->run, stop_reason(), error);
}

/* A kill may have come between an epoch's lines and its checkpoint. */
static bool log_scores(struct finetuning *job, size_t epoch, double *mean, struct error *error) {
    struct run *run = &job->run;
    for (size_t i = 0; i < job->splits.dev_count; i++) {
        json_t *members = score_dev(job, i, epoch, mean);
        if (run->files.validated_step == run->engine->step)
            json_decref(members);
        else if (!run_log(run, "valid", members, error))
            return false;
    }
    return true;
}

static bool scores_are_due(const struct finetuning *job) {
    size_t step = job->run.engine->step;
    return job->splits.dev_count > 0 && step != job->scored_step &&
           step % job->recipe.values.epoch_steps == 0;
}

/* With several dev sets, the best epoch is the one with the best mean. */
static bool evaluate(void *self, struct error *error) {
    struct finetuning *job = self;
    const struct engine *engine = job->run.engine;
    size_t epoch = engine->step / job->recipe.values.epoch_steps;
    double mean = 0;
    if (!scores_are_due(job))
        return true;
    if (!predict_devs(job, error))
        return false;
    if (run_is_stopping(&job->run))
        return true;
    if (!log_scores(job, epoch, &mean, error))
        return false;
    job->scored_step = engine->step;
    job->run.files.saved_step = SIZE_MAX; /* a checkpoint of this step would lack the scores */
    if (job->best_epoch && mean <= job->best_score)
        return true;
    job->best_epoch = epoch;
    job->best_score = mean;
    engine->device->run->copy(engine->device, job->tuner.best, current_weights(job),
                              engine->model->parameters.size * sizeof(float));
    return true;
}

static struct state state(void *self, bool is_result) {
    const struct finetuning *job = self;
    const struct engine *engine = job->run.engine;
    bool is_finished = is_result && finetuning_finishes(job);
    struct state saved = state_of(engine, !is_finished);
    if (is_finished)
        saved.arrays[0].flat = job->best_epoch ? job->tuner.best : current_weights(job);
    else
        history_add_arrays(&job->tuner.history, &saved);
    if (!is_finished && job->best_epoch)
        state_add(&saved, job->tuner.best, BEST_ARRAY);

    saved.metadata = state_metadata(engine, recorded_options(job));
    metadata_set_object(saved.metadata, "task", task_spec_to_json(&job->spec));
    json_object_set_new(saved.metadata, "corpus",
                        json_string(digest_text(job->splits.digest).text));
    if (scores_are_due(job))
        json_object_update_new(saved.metadata, json_pack("{s:s,s:s}", "version",
                                                         CHECKPOINT_VERSION_2, "unscored", "true"));
    if (job->best_epoch)
        metadata_set_object(
            saved.metadata, "best",
            json_pack("{s:o,s:f}", "epoch", json_size(job->best_epoch), "score", job->best_score));
    return saved;
}

struct objective finetuning_objective(struct finetuning *job) {
    static const struct objective_operations operations = {
        .start = start,
        .facts = facts,
        .introduction = introduction,
        .begin_step = begin_step,
        .learn = learn,
        .end_step = end_step,
        .note_step = note_step,
        .evaluate = evaluate,
        .state = state,
    };
    return (struct objective){&operations, job, job->recipe.values.epoch_steps};
}
