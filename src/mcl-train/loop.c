/* The training loop, with its validations, saves and stops. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/program.h"
#include "base/stop.h"
#include "course/trace.h"
#include "run.h"
#include "score/auc.h"

/* Validation always sees the corruption of this seed's first step, whatever the run's own seed. */
enum { VALIDATION_SEED = 0, VALIDATION_STEP = 1 };

static void save_state(struct run *run) {
    struct stored_array arrays[STATE_ARRAYS];
    struct error error;
    program_check(keeper_save(&run->keeper,
                              trainer_state(run->trainer, run->train.shards->digest, arrays),
                              &error),
                  &error);
}

static int stop(struct run *run, const char *reason) {
    struct phrase why;
    snprintf(why.text, sizeof why.text, "%s", reason);
    save_state(run);
    report_close(run, why.text);
    if (run->options.keeping.run_dir)
        program_note("stopped by %s after step %zu; the same command goes on from %s", why.text,
                     run->trainer->engine.step, run->keeper.saved_path);
    else
        program_warn("stopped by %s after step %zu; go on with --resume %s", why.text,
                     run->trainer->engine.step, run->keeper.saved_path);
    return EXIT_RESUMABLE;
}

static _Noreturn void give_up(struct run *run, enum pass term) {
    save_state(run);
    report_close(run, "not finite");
    const char *path = run->keeper.saved_path;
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
    struct buffer logits[2]; /* rtd's, of replaced and of original tokens */
};

static bool observe_step(void *context, const struct lesson *lessons, size_t count) {
    struct observer *observer = context;
    struct run *run = observer->run;
    for (size_t i = 0; run->options.keeping.trace && i < count; i++)
        trace_add(&run->keeper.traced, run->trainer->engine.step + 1, &lessons[i]);
    observer->done += count;
    report_progress(run, share_of(observer->done, run->train.batch.count));
    return !stop_reason();
}

static void read_batch(struct run *run, size_t step) {
    const struct settings *settings = &run->trainer->settings;
    struct span_of_work share = ranks_share_of(settings->batch);
    struct error error;
    program_check(step > run->last_step ||
                      batch_read(&run->train.batch, &run->train.sequences, settings->seed, step,
                                 settings->batch, share.first, share.count, &error),
                  &error);
}

/* Takes the step whose batch has been read, or returns why some rank abandoned it. */
static const char *take_step(struct run *run) {
    struct trainer *trainer = run->trainer;
    struct observer observer = {run};
    struct tally tally = {0};
    struct error error;
    program_check(
        trainer_run(trainer, &run->train.batch, RUN_LEARN, &tally, observe_step, &observer, &error),
        &error);
    const char *reason = ranks_any(observer.done < run->train.batch.count ? stop_reason() : NULL);
    if (reason)
        return reason;
    tally_add_ranks(&tally);
    read_batch(run, trainer->engine.step + 2); /* while the device is in its last backward pass */
    double norm;
    program_check(engine_measure(&trainer->engine, &norm, &error), &error);
    if (tally_first_non_finite(&tally) != PASS_ORIGINAL || !isfinite(norm))
        give_up(run, tally_first_non_finite(&tally));
    trainer_update(trainer, norm);
    program_check(keeper_end_step(&run->keeper, &error), &error);
    report_step(run, &tally, norm);
    return NULL;
}

static bool observe_validation(void *context, const struct lesson *lessons, size_t count) {
    struct observer *observer = context;
    for (const struct lesson *lesson = lessons; lesson < lessons + count; lesson++)
        for (size_t i = 0; i < lesson->passes[PASS_RTD].count; i++)
            buffer_add(&observer->logits[lesson->passes[PASS_RTD].targets[i]],
                       &lesson->logits[COURSE_CLOZE][i], sizeof(float));
    observer->done += count;
    return !stop_reason();
}

/* Returns why some rank abandoned it, if one did. */
static const char *validate(struct run *run) {
    struct data *valid = &run->valid;
    size_t limit = run->options.valid_sequences,
           batch = divide_up(run->trainer->settings.batch, ranks_place()->count);
    size_t total = size_min(valid->sequences.count, limit ? limit : SIZE_MAX);
    struct span_of_work share = ranks_share_of(total);
    struct observer observer = {run};
    struct tally tally = {0};
    struct error error;
    double started = clock_seconds();
    while (observer.done < share.count && !stop_reason())
        program_check(batch_read(&valid->batch, &valid->sequences, VALIDATION_SEED, VALIDATION_STEP,
                                 total, share.first + observer.done,
                                 size_min(batch, share.count - observer.done), &error) &&
                          trainer_run(run->trainer, &valid->batch, RUN_VALIDATE, &tally,
                                      observe_validation, &observer, &error),
                      &error);
    const char *reason = ranks_any(observer.done < share.count ? stop_reason() : NULL);
    struct buffer *logits = observer.logits;
    if (!reason) {
        tally_add_ranks(&tally);
        ranks_add_counts(tally.counts, LOSS_COUNT);
        ranks_gather(&logits[0]);
        ranks_gather(&logits[1]);
        report_validation(run, &tally,
                          auc((float *)logits[0].data, logits[0].size / sizeof(float),
                              (float *)logits[1].data, logits[1].size / sizeof(float)));
    }
    run->unlogged_since += clock_seconds() - started;
    buffer_free(&logits[0]);
    buffer_free(&logits[1]);
    return reason;
}

static bool is_due(size_t step, size_t every) {
    return every > 0 && step > 0 && step % every == 0;
}

/* Everything that can be wrong with the outputs is found now, not after the last step. */
static void begin(struct run *run) {
    struct engine *engine = &run->trainer->engine;
    const struct shard_set *shards = run->train.shards;
    struct error error;
    program_check(
        keeper_open_output(&run->keeper, &error) && trainer_allocate(run->trainer, &error), &error);
    program_check(run->resumes  ? engine_load(engine, run->origin, true, &error)
                  : run->origin ? engine_adopt(engine, run->origin, run->trainer->settings.seed,
                                               shards->histogram, &error)
                                : trainer_start(run->trainer, shards, &error),
                  &error);
    json_t *facts = json_pack(
        "{s:s,s:[s,o,o],s:[o,o]}", "its shards", digest_text(shards->digest).text, "its validation",
        digest_text(run->valid.shards ? run->valid.shards->digest : 0).text,
        json_size(run->options.valid_every), json_size(run->options.valid_sequences), "its options",
        settings_to_json(&run->trainer->settings), architecture_to_json(&run->architecture));
    program_check(keeper_begin(&run->keeper, engine, run->resumes, facts, &error), &error);
    read_batch(run, engine->step + 1);
    report_open(run);
}

int train(struct run *run) {
    const struct options *options = &run->options;
    const struct keeping *keeping = &options->keeping;
    stop_listen(run->deadline);
    begin(run);
    for (;;) {
        size_t step = run->trainer->engine.step;
        bool is_last = step >= run->last_step;
        const char *reason;
        if (options->valid && run->keeper.validated_step != step &&
            (is_last || is_due(step, options->valid_every)) && (reason = validate(run)))
            return stop(run, reason);
        if (keeping->run_dir &&
            (is_last || is_due(step, keeping->save_every) || is_due(step, keeping->keep_every)))
            save_state(run);
        if (is_last)
            break;
        if ((reason = ranks_any(stop_reason())) || (reason = take_step(run)))
            return stop(run, reason);
    }
    struct stored_array arrays[STATE_ARRAYS];
    struct error error;
    program_check(keeper_save_result(&run->keeper,
                                     trainer_state(run->trainer, run->train.shards->digest, arrays),
                                     &error),
                  &error);
    report_close(run, NULL);
    return EXIT_SUCCESS;
}
