#include <stdlib.h>

#include "base/program.h"
#include "run.h"

/* The newest checkpoint in the run directory wins, so that a requeued job goes on. */
static void open_origin(struct run *run) {
    const struct options *options = &run->options;
    struct error error;
    program_check(
        keeper_open_newest(&run->keeper, options->dry_run, program_warn, &run->origin, &error),
        &error);
    run->resumes = run->origin || options->keeping.resume;
    if (!run->origin && (options->init || options->keeping.resume)) {
        run->origin =
            checkpoint_open(options->init ? options->init : options->keeping.resume, &error);
        program_check(run->origin && checkpoint_verify(run->origin, &error), &error);
    }
    if (!run->origin)
        return;
    const struct shard_set *shards = run->train.shards;
    program_check(vocabulary_check_same(shards->vocabulary, shards->files[0].name,
                                        &run->origin->vocabulary->model, run->origin->name,
                                        &error) &&
                      architecture_read(&run->original, run->origin, &error) &&
                      state_check(run->origin, &error),
                  &error);
    if (run->resumes &&
        !(checkpoint_has_optimizer(run->origin) && architecture_has_courses(&run->original)))
        program_die("%s: has no optimiser state of pre-training to resume from; --init starts anew "
                    "from its weights",
                    run->origin->name);
}

static void settle_architecture(struct run *run) {
    struct architecture defaults = run->origin ? architecture_for_courses(run->original)
                                               : preset_architecture(run->settings.values.preset);
    options_default_to(&run->architecture_group, &defaults);
    run->architecture.vocab_size = run->train.shards->vocabulary->size;
    if (!run->origin)
        return;
    if (run->original.generator_layers == 0)
        defaults.generator_layers = size_min(run->architecture.generator_layers, defaults.layers);
    for (const struct option_spec *spec = architecture_option_specs; spec->name; spec++)
        if (!option_is_equal(spec, &run->architecture, &defaults))
            program_die("%s: has --%s %s, not %s; the architecture is the checkpoint's",
                        run->origin->name, spec->name, option_format(spec, &defaults).text,
                        option_format(spec, &run->architecture).text);
    run->architecture = defaults;
}

static bool may_change_in_branch(const char *name) {
    static const char *const names[] = {"losses", "lr", "clip", "seed"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A resumed run is the same run, unless it branches off into a run directory of its own. */
static void compare_options(struct run *run, const struct option_group *group,
                            const struct settings *recorded) {
    bool branches = run->options.keeping.run_dir && run->keeper.saved_step == SIZE_MAX;
    for (const struct option_spec *spec = group->specs; spec->name; spec++) {
        if (option_is_equal(spec, group->values, recorded) ||
            strcmp(spec->name, "micro-batch") == 0)
            continue;
        struct phrase before = option_format(spec, recorded),
                      now = option_format(spec, group->values);
        if (!may_change_in_branch(spec->name) || !branches)
            program_die(
                "%s: was trained with --%s %s, not %s; to change that, %s into a new --run-dir",
                run->origin->name, spec->name, before.text, now.text,
                may_change_in_branch(spec->name) ? "--resume from it" : "--init from it");
        json_object_set_new(run->changes, spec->name,
                            json_pack("{s:s,s:s}", "from", before.text, "to", now.text));
    }
}

static void settle_resumed_settings(struct run *run) {
    struct settings recorded;
    struct error error;
    program_check(settings_default_to_checkpoint(&run->settings, run->origin, &recorded, &error),
                  &error);
    compare_options(run, &run->settings.batches, &recorded);
    compare_options(run, &run->settings.learning, &recorded);
    const char *corpus = checkpoint_text(run->origin, "corpus");
    if (!corpus || strcmp(corpus, digest_text(run->train.shards->digest).text) != 0)
        program_die("%s: was trained on other shards, or on these in another order; to change the "
                    "corpus, --init from it into a new --run-dir",
                    run->origin->name);
    if (run->origin->step > run->options.keeping.stop_at)
        program_die("%s: is at step %zu, already past --stop-at %zu", run->origin->name,
                    run->origin->step, run->options.keeping.stop_at);
}

static void settle_settings(struct run *run) {
    struct error error;
    run->changes = json_object();
    if (run->resumes)
        settle_resumed_settings(run);
    else if (run->origin)
        settings_default_for_init(&run->settings, run->origin, &run->original);
    else
        settings_default_to_preset(&run->settings);
    settle_architecture(run);
    if (!settings_check(&run->settings.values, &run->architecture, &error))
        program_exit(EXIT_USAGE, "%s", error.message);

    struct options *options = &run->options;
    size_t steps = run->settings.values.steps, often = size_min(size_max(steps / 10, 100), 1000);
    run->last_step = size_min(steps, options->keeping.stop_at);
    options->keeping.save_every = options->keeping.save_every ? options->keeping.save_every : often;
    options->valid_every = options->valid_every ? options->valid_every : often;
}

static void open_shards(struct data *data, const char *const *paths, size_t count) {
    struct error error;
    data->shards = shard_set_open(paths, count, &error);
    program_check(data->shards, &error);
}

static void cut_sequences(struct data *data, const struct settings *settings) {
    struct error error;
    program_check(sequences_init(&data->sequences, data->shards, settings->packing,
                                 settings->seq_len, &error),
                  &error);
    data->batch = batch_new(divide_up(settings->batch, ranks_place()->count), settings->seq_len);
}

static void plan_memory(struct run *run) {
    struct error error;
    run->device = device_open(&run->device_options, &error);
    program_check(run->device && ranks_connect(run->device, &error), &error);
    run->trainer = trainer_new(run->device, &run->architecture, &run->settings.values,
                               run->train.shards->vocabulary, true);
    bool is_fixed = option_is_given(&run->settings.batches, "micro-batch");
    size_t recorded = run->settings.values.micro_batch;
    bool fits = engine_fit(&run->trainer->engine, is_fixed, &run->plan, &error);
    program_check(fits || run->options.dry_run, &error);
    if (!fits)
        program_warn("%s", error.message);
    else if (!is_fixed &&
             run->trainer->settings.micro_batch <
                 size_min(recorded, divide_up(run->settings.values.batch, ranks_place()->count)))
        program_warn(
            "the recorded micro-batch of %zu does not fit in memory, so it is now %zu; that "
            "changes only rounding",
            recorded, run->trainer->settings.micro_batch);
}

void set_up(struct run *run) {
    struct error error;
    open_shards(&run->train, run->command.operands, run->command.operand_count);
    if (run->options.valid) {
        open_shards(&run->valid, &run->options.valid, 1);
        program_check(vocabulary_check_same(run->train.shards->vocabulary,
                                            run->train.shards->files[0].name,
                                            &run->valid.shards->vocabulary->model,
                                            run->valid.shards->files[0].name, &error),
                      &error);
    }
    open_origin(run);
    settle_settings(run);
    cut_sequences(&run->train, &run->settings.values);
    if (run->options.valid)
        cut_sequences(&run->valid, &run->settings.values);
    plan_memory(run);
}

static void data_free(struct data *data) {
    batch_free(&data->batch);
    sequences_free(&data->sequences);
    shard_set_close(data->shards);
}

void tear_down(struct run *run) {
    trainer_free(run->trainer);
    run->device->run->close(run->device);
    checkpoint_close(run->origin);
    json_decref(run->changes);
    data_free(&run->train);
    data_free(&run->valid);
    keeper_free(&run->keeper);
}
