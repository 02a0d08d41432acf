/* The training loop, with its validations, saves and stops. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/program.h"
#include "base/stop.h"
#include "course/trace.h"
#include "run.h"
#include "score/auc.h"

/* Validation always sees the corruption of this seed's first step, whatever the run's own seed. */
enum { VALIDATION_SEED = 0, VALIDATION_STEP = 1 };

static bool save_to(struct run *run, struct output *output, struct error *error) {
    return trainer_save(run->trainer, run->train.shards->digest, output, error);
}

/* Saves in the run directory or, for want of one, beside the output. The caller frees the path. */
static char *save_state(struct run *run) {
    const struct options *options = &run->options;
    size_t step = run->trainer->engine.step;
    char *path = run_dir_saving_path(&run->dir, options->output, program_name(), step);
    struct error error;
    if (run->saved_step != step)
        program_check(save_to(run, output_open(path, OUTPUT_BINARY, &error), &error), &error);
    run->saved_step = step;
    if (options->run_dir)
        run_dir_prune(&run->dir, options->keep_every);
    return path;
}

static int stop(struct run *run, const char *reason) {
    char *path = save_state(run);
    report_close(run, reason);
    output_abandon(run->output);
    if (run->options.run_dir)
        program_note("stopped by %s after step %zu; the same command goes on from %s", reason,
                     run->trainer->engine.step, path);
    else
        program_warn("stopped by %s after step %zu; go on with --resume %s", reason,
                     run->trainer->engine.step, path);
    free(path);
    return EXIT_RESUMABLE;
}

static _Noreturn void give_up(struct run *run, enum pass term) {
    char *path = save_state(run);
    report_close(run, "not finite");
    program_die(
        "step %zu: the %s%s is not finite; the state before it is in %s; see the batch with "
        "'mcl-corrupt --model %s SHARD...'; go on with '--resume %s --run-dir NEW' and a lower "
        "--lr or another --seed",
        run->trainer->engine.step + 1, term == PASS_ORIGINAL ? "gradient" : pass_name(term),
        term == PASS_ORIGINAL ? "" : " loss", path, path, path);
}

/* What sees a step's or a validation's micro-batches go by. */
struct observer {
    struct run *run;
    size_t done;
    struct auc auc;
};

static bool observe_step(void *context, const struct lesson *lessons, size_t count) {
    struct observer *observer = context;
    struct run *run = observer->run;
    for (size_t i = 0; i < count; i++) {
        if (run->trace)
            trace_write(run->trace, run->trainer->engine.step + 1, &lessons[i]);
        run->tokens += lessons[i].sequence->length;
    }
    observer->done += count;
    report_progress(run, (double)run->trainer->engine.step +
                             share_of(observer->done, run->train.batch.count));
    return !stop_reason();
}

static void read_batch(struct run *run, size_t step) {
    const struct settings *settings = &run->trainer->settings;
    struct error error;
    program_check(step > run->last_step ||
                      batch_read(&run->train.batch, &run->train.sequences, settings->seed, step,
                                 settings->batch, 0, settings->batch, &error),
                  &error);
}

/* Takes the step whose batch has been read. Returns false if it was abandoned. */
static bool take_step(struct run *run) {
    struct trainer *trainer = run->trainer;
    struct observer observer = {run};
    struct tally tally = {0};
    struct error error;
    program_check(
        trainer_run(trainer, &run->train.batch, RUN_LEARN, &tally, observe_step, &observer, &error),
        &error);
    if (observer.done < trainer->settings.batch)
        return false;
    run->unlogged_tokens += run->train.batch.tokens;
    read_batch(run, trainer->engine.step + 2); /* while the device is in its last backward pass */
    double norm;
    program_check(
        optimizer_measure(&trainer->engine.optimizer, trainer->engine.model, &norm, &error),
        &error);
    if (tally_first_non_finite(&tally) != PASS_ORIGINAL || !isfinite(norm))
        give_up(run, tally_first_non_finite(&tally));
    trainer_update(trainer, norm);
    report_step(run, &tally, norm);
    return true;
}

static bool observe_validation(void *context, const struct lesson *lessons, size_t count) {
    struct observer *observer = context;
    for (const struct lesson *lesson = lessons; lesson < lessons + count; lesson++)
        for (size_t i = 0; i < lesson->passes[PASS_RTD].count; i++)
            auc_add(&observer->auc, lesson->logits[COURSE_CLOZE][i],
                    lesson->passes[PASS_RTD].targets[i]);
    observer->done += count;
    return !stop_reason();
}

/* Returns false if the validation was abandoned. */
static bool validate(struct run *run) {
    struct data *valid = &run->valid;
    size_t limit = run->options.valid_sequences, batch = run->trainer->settings.batch;
    size_t total = size_min(valid->sequences.count, limit ? limit : SIZE_MAX);
    struct observer observer = {run};
    struct tally tally = {0};
    struct error error;
    double started = clock_seconds();
    while (observer.done < total && !stop_reason())
        program_check(batch_read(&valid->batch, &valid->sequences, VALIDATION_SEED, VALIDATION_STEP,
                                 total, observer.done, size_min(batch, total - observer.done),
                                 &error) &&
                          trainer_run(run->trainer, &valid->batch, RUN_VALIDATE, &tally,
                                      observe_validation, &observer, &error),
                      &error);
    if (observer.done == total)
        report_validation(run, &tally, auc_value(&observer.auc));
    run->unlogged_since += clock_seconds() - started;
    auc_free(&observer.auc);
    return observer.done == total;
}

static bool is_due(size_t step, size_t every) {
    return every > 0 && step > 0 && step % every == 0;
}

/* Everything that can be wrong with the outputs is found now, not after the last step. */
static void begin(struct run *run) {
    const struct options *options = &run->options;
    struct error error;
    if (options->output || !options->run_dir || !isatty(STDOUT_FILENO)) {
        run->output = output_open(options->output, OUTPUT_BINARY, &error);
        program_check(run->output, &error);
    }
    struct engine *engine = &run->trainer->engine;
    const struct shard_set *shards = run->train.shards;
    program_check(trainer_allocate(run->trainer, &error), &error);
    program_check(run->resumes  ? engine_load(engine, run->origin, true, &error)
                  : run->origin ? engine_adopt(engine, run->origin, run->trainer->settings.seed,
                                               shards->histogram, &error)
                                : trainer_start(run->trainer, shards, &error),
                  &error);
    read_batch(run, run->trainer->engine.step + 1);
    report_open(run);
}

int train(struct run *run) {
    const struct options *options = &run->options;
    stop_listen(run->deadline);
    begin(run);
    for (;;) {
        size_t step = run->trainer->engine.step;
        bool is_last = step >= run->last_step;
        if (options->valid && run->validated_step != step &&
            (is_last || is_due(step, options->valid_every)) && !validate(run))
            return stop(run, stop_reason());
        if (options->run_dir &&
            (is_last || is_due(step, options->save_every) || is_due(step, options->keep_every)))
            free(save_state(run));
        if (is_last)
            break;
        if (stop_reason() || !take_step(run))
            return stop(run, stop_reason());
    }
    struct error error;
    program_check(!run->output || save_to(run, run->output, &error), &error);
    report_close(run, NULL);
    return EXIT_SUCCESS;
}
