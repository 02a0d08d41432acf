#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/program.h"
#include "run.h"
#include "train/journal.h"

static json_t *new_line(const struct run *run, const char *event) {
    return journal_line(event, run->trainer->engine.step);
}

static void write_line(struct run *run, json_t *line) {
    struct error error;
    program_check(keeper_log(&run->keeper, line, &error), &error);
}

static void tell_what_was_made(const struct run *run) {
    const struct architecture *original = &run->original;
    if (original->generator_layers == 0)
        program_note("made a generator from the embeddings, the lowest %s and %s masked-word head",
                     units_of(run->architecture.generator_layers, "layer").text,
                     original->has_word_head ? "the" : "a fresh");
    program_note("the %sstd and itd heads start fresh%s", original->has_detector ? "" : "rtd, ",
                 original->task_head != HEAD_NONE ? ", and the task's head is dropped" : "");
}

static void introduce(const struct run *run) {
    const struct settings *settings = &run->trainer->settings;
    size_t sequences = run->train.sequences.count;
    char *architecture = architecture_describe(&run->architecture);
    program_note("%s parameters: %s", units_count(model_count(run->trainer->engine.model, "")).text,
                 architecture);
    free(architecture);
    program_note("%s of %zu x %zu tokens (%.2f epochs), in %s on %s",
                 units_of(settings->steps, "step").text, settings->batch, settings->seq_len,
                 share_of(settings->steps * settings->batch, sequences),
                 units_bytes(plan_bytes(&run->plan)).text, run->device->description);
    if (run->origin && !architecture_has_courses(&run->original))
        tell_what_was_made(run);
    if (run->trainer->engine.step < settings->generator_warmup)
        program_note("the generator learns alone up to step %zu", settings->generator_warmup);
    if (*run->device->choice)
        program_note("using the CPU, since %s", run->device->choice);
    if (run->resumes)
        program_note("going on after step %zu, from %s", run->trainer->engine.step,
                     run->origin->name);
    const char *name;
    json_t *change;
    json_object_foreach (run->changes, name, change) {
        program_note("--%s changes from %s to %s", name,
                     json_string_value(json_object_get(change, "from")),
                     json_string_value(json_object_get(change, "to")));
    }
    if (ranks_place()->count > 1)
        program_note("%zu ranks share each batch", ranks_place()->count);
    if (sequences < settings->batch && settings->steps > 0)
        program_warn(
            "the corpus has only %s, fewer than a batch of %zu, so epochs repeat within a step",
            units_of(sequences, "sequence").text, settings->batch);
}

void report_open(struct run *run) {
    const struct shard_set *shards = run->train.shards;
    run->watch.unigram_entropy = histogram_entropy(shards->histogram, shards->vocabulary->size);

    json_t *line = new_line(run, run->resumes ? "resume" : "start");
    json_object_update_new(line, json_pack("{s:o,s:o,s:o,s:f,s:s}", "architecture",
                                           architecture_to_json(&run->architecture), "options",
                                           settings_to_json(&run->trainer->settings), "parameters",
                                           json_size(model_count(run->trainer->engine.model, "")),
                                           "unigram_entropy", run->watch.unigram_entropy, "device",
                                           run->device->description));
    json_object_set_new(line, "ranks", json_size(ranks_place()->count));
    if (run->resumes)
        json_object_set(line, "changed", run->changes);
    write_line(run, line);
    introduce(run);
    run->latest_loss = NAN;
    run->progress = progress_begin(share_of(run->trainer->engine.step, run->last_step));
    run->unlogged_since = clock_seconds();
}

void report_progress(struct run *run, double share_of_step) {
    if (!progress_is_due(&run->progress))
        return;
    char loss[32] = "", text[256];
    if (!isnan(run->latest_loss))
        snprintf(loss, sizeof loss, ", loss %.4g", run->latest_loss);
    double tokens = (double)run->tokens +
                    share_of_step * (double)(run->train.batch.tokens * ranks_place()->count);
    snprintf(text, sizeof text, "step %zu/%zu%s, %s tokens/s", run->trainer->engine.step + 1,
             run->last_step, loss,
             units_count((size_t)(tokens / progress_seconds(&run->progress))).text);
    progress_show(&run->progress,
                  ((double)run->trainer->engine.step + share_of_step) / (double)run->last_step,
                  text);
}

void report_step(struct run *run, const struct tally *tally, double norm) {
    const struct settings *settings = &run->trainer->settings;
    size_t step = run->trainer->engine.step;
    struct error error;
    run->tokens += tally->counts[PASS_RTD];
    run->unlogged_tokens += tally->counts[PASS_RTD];
    if (watch_step(&run->watch, settings, step, tally, &error))
        program_warn("%s", error.message);
    run->latest_loss = tally_total(tally, settings);
    run->unlogged_flops += tally->flops;
    if (step % run->options.keeping.log_every != 0 && step != run->last_step)
        return;

    double now = clock_seconds(), seconds = now - run->unlogged_since;
    json_t *line = new_line(run, "train");
    tally_to_json(tally, settings, line);
    json_object_set_new(line, "lr", json_figure(settings_rate(settings, step)));
    json_object_set_new(line, "grad_norm", json_figure(norm));
    json_object_set_new(line, "tokens_per_second",
                        json_figure((double)run->unlogged_tokens / seconds));
    json_object_set_new(line, "tflops", json_figure(run->unlogged_flops / seconds * 1e-12));
    if (run->device->peak_flops > 0)
        json_object_set_new(line, "share_of_peak",
                            json_figure(run->unlogged_flops / seconds / run->device->peak_flops /
                                        (double)ranks_place()->count));
    write_line(run, line);
    run->unlogged_since = now;
    run->unlogged_tokens = 0;
    run->unlogged_flops = 0;
}

void report_validation(struct run *run, const struct tally *tally, double rtd_auc) {
    const struct settings *settings = &run->trainer->settings;
    json_t *line = new_line(run, "valid");
    tally_to_json(tally, settings, line);
    json_object_set_new(line, "rtd_auc", json_figure(rtd_auc));
    write_line(run, line);

    struct buffer text = {0};
    for (unsigned loss = 0; loss < LOSS_COUNT; loss++)
        if (pass_runs(settings->losses, loss) && pass_facts[loss].counted_as == loss)
            buffer_printf(&text, "  %s %.3f", pass_name(loss), tally_loss(tally, loss));
    if (isfinite(rtd_auc))
        buffer_printf(&text, "  rtd_auc %.3f", rtd_auc);
    program_note("step %*zu held out:%s", snprintf(NULL, 0, "%zu", run->last_step),
                 run->trainer->engine.step, text.data);
    buffer_free(&text);
}

void report_close(struct run *run, const char *stop_reason) {
    progress_end();
    if (!stop_reason && run->tokens > 0) {
        double seconds = progress_seconds(&run->progress);
        program_note("reached step %zu in %s, at %s tokens/s", run->trainer->engine.step,
                     units_duration(seconds).text,
                     units_count((size_t)((double)run->tokens / seconds)).text);
    }
    struct error error;
    program_check(keeper_close(&run->keeper, run->trainer->engine.step, stop_reason, &error),
                  &error);
}
