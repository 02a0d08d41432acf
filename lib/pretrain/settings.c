#include "pretrain/settings.h"

#include "base/command.h"

static const char *const preset_names[] = {"micro", "mini", "small", "base", "adapt", NULL};
static const char *const packing_names[] = {"stream", "document", NULL};
static const char *const start_names[] = {"quick", "paper", NULL};

enum { PRESET_POSITIONS = 512 };

/* clang-format off */
static const struct {
    struct stack_sizes sizes;
    size_t generator_layers, seq_len, batch, steps, warmup;
    double lr, dropout;
    enum start start;
} presets[] = {
    [PRESET_MICRO] = {
        .sizes = {.hidden = 64, .heads = 2, .ffn = 256, .layers = 2}, .generator_layers = 1,
        .seq_len = 32, .batch = 32, .steps = 1500, .warmup = 125, .lr = 3e-3},
    [PRESET_MINI] = {
        .sizes = {.hidden = 128, .heads = 2, .ffn = 512, .layers = 4}, .generator_layers = 2,
        .seq_len = 128, .batch = 16, .steps = 10000, .warmup = 500, .lr = 1.5e-3},
    [PRESET_SMALL] = {
        .sizes = {.hidden = 256, .heads = 4, .ffn = 1024, .layers = 12}, .generator_layers = 4,
        .seq_len = 128, .batch = 128, .steps = 250000, .warmup = 10000, .lr = 5e-4,
        .dropout = 0.1, .start = START_PAPER},
    [PRESET_BASE] = {
        .sizes = {.hidden = 768, .heads = 12, .ffn = 3072, .layers = 12}, .generator_layers = 4,
        .seq_len = 512, .batch = 2048, .steps = 125000, .warmup = 10000, .lr = 5e-4,
        .dropout = 0.1, .start = START_PAPER},
    [PRESET_ADAPT] = {
        .seq_len = 128, .batch = 8, .steps = 300, .warmup = 20, .lr = 2e-5, .dropout = 0.1},
};
/* clang-format on */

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
    CLIP_OPTION(AT(optimizer), "the greatest gradient norm; 0 is no limit (default 2)"),
    WEIGHT_DECAY_OPTION(AT(optimizer)),
    BETA1_OPTION(AT(optimizer)),
    BETA2_OPTION(AT(optimizer)),
    EPSILON_OPTION(AT(optimizer)),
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
                                           .optimizer = {.clip = 2, OPTIMIZER_DEFAULTS},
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
        values->seq_len = size_min(values->seq_len, architecture->embeddings.positions);
    if (!option_is_given(&options->learning, "generator-warmup") && !architecture->generator.layers)
        values->generator_warmup = size_min(values->steps / 3, 2000);
}

struct architecture preset_architecture(enum preset preset) {
    return (struct architecture){.embeddings = {.positions = PRESET_POSITIONS},
                                 .discriminator = presets[preset].sizes,
                                 .generator = {.layers = presets[preset].generator_layers}};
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
    if (architecture->discriminator.hidden == 0)
        return fail(error, "--preset adapt has no architecture of its own, and needs a checkpoint");
    if (settings->generator_warmup > settings->steps)
        return fail(error, "--generator-warmup %zu is more than the %s", settings->generator_warmup,
                    units_of(settings->steps, "step").text);
    if (settings->seq_len > architecture->embeddings.positions)
        return fail(error, "--seq-len %zu is more than the model's %zu positions",
                    settings->seq_len, architecture->embeddings.positions);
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
    return (struct syllabus){.vocabulary = vocabulary,
                             .losses = settings->losses,
                             .pick_rate = settings->pick_rate,
                             .seq_len = settings->seq_len,
                             .positions = architecture->embeddings.positions,
                             .picks_whole_words = settings->picks_whole_words};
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
