#include "train/settings.h"

#include "base/command.h"
#include "train/optimizer.h"

static const char *const preset_names[] = {"micro", "mini", "small", "base", "adapt", NULL};
static const char *const packing_names[] = {"stream", "document", NULL};
static const char *const start_names[] = {"quick", "paper", NULL};

static const struct {
    struct architecture
        architecture; /* hidden, heads, ffn, layers, generator's layers, positions */
    size_t seq_len, batch, steps, warmup;
    double lr, dropout;
    enum start start;
} presets[] = {
    [PRESET_MICRO] = {{64, 2, 256, 2, 1, 512}, 32, 32, 1500, 125, 3e-3, 0, START_QUICK},
    [PRESET_MINI] = {{128, 2, 512, 4, 2, 512}, 128, 16, 10000, 500, 1.5e-3, 0, START_QUICK},
    [PRESET_SMALL] = {{256, 4, 1024, 12, 4, 512}, 128, 128, 250000, 10000, 5e-4, 0.1, START_PAPER},
    [PRESET_BASE] = {{768, 12, 3072, 12, 4, 512}, 512, 2048, 125000, 10000, 5e-4, 0.1, START_PAPER},
    [PRESET_ADAPT] = {{0}, 128, 8, 300, 20, 2e-5, 0.1, START_QUICK},
};

#define AT(field) offsetof(struct settings, field)
static const struct option_spec batch_specs[] = {
    {"preset", OPTION_CHOICE, AT(preset), NULL,
     "the sizes and rates that are not given one by one (default: mini; with --init, the "
     "checkpoint's or adapt)",
     .choices = preset_names},
    {"seq-len", OPTION_COUNT, AT(seq_len), "N", "tokens in a sequence, with <s> and </s>", 3,
     MAX_POSITIONS},
    {"batch", OPTION_COUNT, AT(batch), "N", "sequences in a step", 1, 1 << 20},
    {"micro-batch", OPTION_COUNT, AT(micro_batch), "N",
     "sequences to compute at a time; it changes only rounding (default: chosen to fit)", 1,
     1 << 20},
    {"packing", OPTION_CHOICE, AT(packing), NULL,
     "join the documents and then cut them (the default), or cut each by itself",
     .choices = packing_names},
    {"losses", OPTION_SET, AT(losses), "LIST",
     "some of mlm, rtd, slm, std, itd, re-mlm, re-rtd, re-slm and re-std (default: all); mlm,rtd "
     "is ELECTRA",
     .choices = loss_names},
    {"pick-rate", OPTION_REAL, AT(pick_rate), "X",
     "the share of words that each course corrupts (default 0.15)", 0, 1},
    {"whole-words", OPTION_FLAG, AT(picks_whole_words), NULL,
     "mask and swap all the pieces of a written word together"},
    {"dropout", OPTION_REAL, AT(dropout), "X", "the discriminator's dropout rate", 0, 0.99},
    SEED_OPTION(AT(seed)),
    {0},
};

static const struct option_spec learning_specs[] = {
    {"steps", OPTION_COUNT, AT(steps), "N", "the schedule's length; 0 writes the starting weights",
     0, 1e12},
    {"warmup", OPTION_COUNT, AT(warmup), "N",
     "steps over which the rate rises (default: the preset's, or its share of a shorter run)", 0,
     1e12},
    {"lr", OPTION_REAL, AT(lr), "X", "the peak learning rate"},
    {"generator-warmup", OPTION_COUNT, AT(generator_warmup), "N",
     "how many of the steps come before that, and train the generator alone (default: a third, up "
     "to 2000, if --init had to make it)",
     0, 1e12},
    {"generator-lr", OPTION_REAL, AT(generator_lr), "X", "their peak rate (default 5e-4)"},
    {"clip", OPTION_REAL, AT(clip), "X", "the greatest gradient norm; 0 is no limit (default 2)"},
    {"weight-decay", OPTION_REAL, AT(weight_decay), "X", "AdamW's decay (default 0.01)"},
    {"beta1", OPTION_REAL, AT(beta1), "X", "AdamW's first beta (default 0.9)", 0, 0.999999},
    {"beta2", OPTION_REAL, AT(beta2), "X", "AdamW's second beta (default 0.98)", 0, 0.999999},
    {"epsilon", OPTION_REAL, AT(epsilon), "X", "AdamW's epsilon (default 1e-6)", 1e-30, 1},
    {"detection-weight", OPTION_REAL, AT(detection_weight), "X",
     "the factor on the discriminator's losses (default 50)"},
    {"start", OPTION_CHOICE, AT(start), NULL,
     "how the weights begin; small models need quick to learn at all", .choices = start_names},
    {0},
};

void settings_options_init(struct settings_options *options) {
    *options = (struct settings_options){{.preset = PRESET_MINI},
                                         {"Batches", batch_specs, &options->values},
                                         {"Learning", learning_specs, &options->values}};
}

static void default_to(struct settings_options *options, const struct settings *defaults) {
    options_default_to(&options->batches, defaults);
    options_default_to(&options->learning, defaults);
}

void settings_default_to_preset(struct settings_options *options) {
    enum preset preset = options->values.preset;
    size_t steps = presets[preset].steps, warmup = presets[preset].warmup;
    if (option_is_given(&options->learning, "steps") && options->values.steps < steps)
        warmup = divide_up(warmup * options->values.steps, steps);
    default_to(options, &(struct settings){.preset = preset,
                                           .seq_len = presets[preset].seq_len,
                                           .batch = presets[preset].batch,
                                           .packing = PACKING_STREAM,
                                           .losses = ALL_LOSSES,
                                           .pick_rate = 0.15,
                                           .dropout = presets[preset].dropout,
                                           .seed = DEFAULT_SEED,
                                           .steps = steps,
                                           .warmup = warmup,
                                           .lr = presets[preset].lr,
                                           .generator_lr = 5e-4,
                                           .clip = 2,
                                           .weight_decay = 0.01,
                                           .beta1 = 0.9,
                                           .beta2 = 0.98,
                                           .epsilon = 1e-6,
                                           .detection_weight = 50,
                                           .start = presets[preset].start});
}

void settings_default_for_init(struct settings_options *options,
                               const struct checkpoint *checkpoint,
                               const struct architecture *architecture) {
    struct settings *values = &options->values;
    if (!option_is_given(&options->batches, "preset")) {
        struct settings recorded = {PRESET_ADAPT};
        json_t *object = checkpoint_object(checkpoint, "options");
        options_from_json(&(struct option_group){NULL, batch_specs, &recorded}, object,
                          &(struct error){""});
        json_decref(object);
        values->preset = recorded.preset;
    }
    settings_default_to_preset(options);
    if (!option_is_given(&options->batches, "seq-len"))
        values->seq_len = size_min(values->seq_len, architecture->positions);
    if (!option_is_given(&options->learning, "generator-warmup") && !architecture->generator_layers)
        values->generator_warmup = size_min(values->steps / 3, 2000);
}

struct architecture preset_architecture(enum preset preset) {
    return presets[preset].architecture;
}

bool settings_default_to_checkpoint(struct settings_options *options,
                                    const struct checkpoint *checkpoint, struct settings *recorded,
                                    struct error *error) {
    struct settings_options stored;
    settings_options_init(&stored);
    json_t *object = checkpoint_object(checkpoint, "options");
    bool ok = options_from_json(&stored.batches, object, error) &&
              options_from_json(&stored.learning, object, error);
    json_decref(object);
    if (!ok)
        return fail_within(error, "%s: this release cannot use its options: ", checkpoint->name);
    settings_default_to_preset(&stored); /* for options that are newer than the checkpoint */
    *recorded = stored.values;
    default_to(options, recorded);
    return true;
}

bool settings_check(const struct settings *settings, const struct architecture *architecture,
                    struct error *error) {
    if (!losses_check(settings->losses, error))
        return fail_within(error, "--losses: ");
    if (architecture->hidden == 0)
        return fail(error, "--preset adapt has no architecture of its own, and needs a checkpoint");
    if (settings->generator_warmup > settings->steps)
        return fail(error, "--generator-warmup %zu is more than the %s", settings->generator_warmup,
                    units_of(settings->steps, "step").text);
    if (settings->seq_len > architecture->positions)
        return fail(error, "--seq-len %zu is more than the model's %zu positions",
                    settings->seq_len, architecture->positions);
    return architecture_check(architecture, error);
}

json_t *settings_to_json(const struct settings *settings) {
    json_t *object = options_to_json(batch_specs, settings);
    json_object_update_new(object, options_to_json(learning_specs, settings));
    return object;
}

struct syllabus settings_syllabus(const struct settings *settings,
                                  const struct architecture *architecture,
                                  const struct vocabulary *vocabulary) {
    return (struct syllabus){
        vocabulary,        settings->losses,        settings->pick_rate,
        settings->seq_len, architecture->positions, settings->picks_whole_words};
}

double settings_rate(const struct settings *settings, size_t step) {
    size_t alone = settings->generator_warmup;
    return step <= alone ? scheduled_rate(settings->generator_lr, alone / 10, alone, step)
                         : scheduled_rate(settings->lr, settings->warmup, settings->steps - alone,
                                          step - alone);
}

unsigned settings_losses(const struct settings *settings, size_t step) {
    unsigned generators = 1 << PASS_MLM | 1 << PASS_SLM;
    return step <= settings->generator_warmup ? settings->losses & generators : settings->losses;
}
