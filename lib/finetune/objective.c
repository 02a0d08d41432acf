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

static uint64_t key_of_step(const struct finetuning *job, const struct step *step,
                            enum random_purpose purpose) {
    return random_at(random_key(job->recipe.values.seed, purpose), step->number);
}

/* This rank's part of the step: of the training set, or of the samples that were drawn for that. */
static struct micro_batch own_share(const struct finetuning *job) {
    struct slice own = ranks_slice(&job->run.ranks, job->batch.count);
    bool is_sampled = job->spec.phrases.reward;
    return (struct micro_batch){
        .dataset = is_sampled ? &job->reinforcer.samples : job->splits.train.dataset,
        .features = is_sampled ? job->reinforcer.features.ids : job->batch.ids + own.first,
        .count = own.count,
        .first_index = own.first};
}

static size_t count_terms(const struct dataset *dataset, const struct id_list *features) {
    size_t terms = 0;
    for (size_t i = 0; i < features->count; i++)
        terms += loss_terms(dataset, &dataset->features[features->ids[i]]);
    return terms;
}

static bool draw_samples(struct finetuning *job, const struct step *step, struct error *error) {
    struct reinforcer *reinforcer = &job->reinforcer;
    struct slice own = ranks_slice(&job->run.ranks, job->batch.count);
    struct decoding decoding = {.dataset = job->splits.train.dataset,
                                .features = job->batch.ids + own.first,
                                .count = own.count,
                                .weights = job->run.engine->model->weights,
                                .has_samples = true,
                                .key = key_of_step(job, step, RANDOM_SAMPLES),
                                .first_index = own.first};
    if (!reinforcer_sample(reinforcer, &job->tuner.decoder, &decoding, error))
        return false;
    job->loss_terms = count_terms(&reinforcer->samples, &reinforcer->features);
    return ranks_add_counts(&job->run.ranks, &job->loss_terms, 1, error) &&
           ranks_add_figures(&job->run.ranks, reinforcer->rewards, COUNT_OF(reinforcer->rewards),
                             error);
}

static bool begin_step(void *self, struct step *step, struct error *error) {
    struct finetuning *job = self;
    const struct recipe *recipe = &job->recipe.values;
    split_deal(&job->splits.train, recipe->seed, recipe->batch, step->number, &job->batch);
    job->loss_terms = count_terms(job->splits.train.dataset, &job->batch);
    step->sequences = ranks_slice(&job->run.ranks, job->batch.count).count;
    step->rate = scheduled_rate((struct schedule){recipe->lr, recipe->warmup, recipe->steps, 1},
                                step->number);
    step->last_stack = &job->run.engine->model->discriminator;
    return !job->spec.phrases.reward || draw_samples(job, step, error);
}

/* `number` is among this rank's sequences. */
static void trace(struct finetuning *job, size_t step, size_t number) {
    struct micro_batch own = own_share(job);
    const struct dataset *dataset = own.dataset;
    const struct feature *feature = &dataset->features[own.features[number]];
    size_t index = own.first_index + number,
           example = job->splits.train.dataset->features[job->batch.ids[index]].example;
    json_add_line(&job->run.files.traced,
                  json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:O*}", "step", json_size(step), "sequence",
                            json_size(index), "example", json_size(example), "input",
                            json_ids(dataset->ids.ids + feature->first_id, feature->length),
                            "positions",
                            json_ids(dataset->positions.ids + feature->first_row, feature->count),
                            "targets", dataset_trace_targets(dataset, feature), "phrases",
                            json_array_get(job->reinforcer.notes, number)));
}

static bool learn(void *self, const struct step *step, struct slice sequences,
                  const struct backward_listener *listener, struct error *error) {
    struct finetuning *job = self;
    struct micro_batch own = own_share(job);
    struct micro_batch batch = {.dataset = own.dataset,
                                .features = own.features + sequences.first,
                                .count = sequences.count,
                                .dropout = job->recipe.values.dropout,
                                .scale = ratio_of(1, job->loss_terms),
                                .key = key_of_step(job, step, RANDOM_STEP),
                                .first_index = own.first_index + sequences.first};
    for (size_t i = 0; job->run.options.trace && i < sequences.count; i++)
        trace(job, step->number, sequences.first + i);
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
    const double *rewards = job->reinforcer.rewards;
    double count = (double)job->batch.count;
    json_t *means =
        job->spec.phrases.reward
            ? json_pack("{s:f,s:f}", "likeliest", rewards[0] / count, "sampled", rewards[1] / count)
            : NULL;
    return json_pack("{s:f,s:f,s:f,s:f,s:o,s:o*}", "epoch",
                     ratio_of(step->number, job->recipe.values.epoch_steps), "loss", step->loss,
                     "lr", step->rate, "grad_norm", step->norm, "sequences_per_second",
                     json_figure(finetuning_speed(job)), "rewards", means);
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
    *mean += json_number_value(json_at_path(scores, task_spec_metric(&job->spec))) /
             (double)job->splits.dev_count;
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
    struct engine *engine = job->run.engine;
    size_t epoch = engine->step / job->recipe.values.epoch_steps;
    double mean = 0;
    if (!scores_are_due(job))
        return true;
    idle_rows_catch_up(&engine->optimizer.idle, engine->device);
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
    struct engine *engine = job->run.engine;
    idle_rows_catch_up(&engine->optimizer.idle, engine->device);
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
