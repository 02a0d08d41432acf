#include "model/architecture.h"

#include "base/json.h"
#include "base/memory.h"
#include "device/operations.h"

#define AT(field) offsetof(struct architecture, field)
const struct option_spec architecture_option_specs[] = {
    {"hidden", OPTION_COUNT, AT(hidden), "N", "the width of both encoders", 2, MAX_HIDDEN},
    {"heads", OPTION_COUNT, AT(heads), "N", "attention heads; they must divide the width", 1, 256},
    {"ffn", OPTION_COUNT, AT(ffn), "N", "the width inside the feed-forward blocks", 1, 65536},
    {"layers", OPTION_COUNT, AT(layers), "N", "the discriminator's layers", 1, MAX_LAYERS},
    {"generator-layers", OPTION_COUNT, AT(generator_layers), "N", "the generator's layers", 1,
     MAX_LAYERS},
    {"positions", OPTION_COUNT, AT(positions), "N",
     "the longest input that the model will ever take (default 512)", 3, MAX_POSITIONS},
    {0},
};

static const char *const head_names[] = {"none", "sequence", "token", "span", NULL};

/* What a fine-tuned model has in place of generator-layers. */
static const struct option_spec task_specs[] = {
    {"task-head", OPTION_CHOICE, AT(task_head), .choices = head_names},
    {"task-outputs", OPTION_COUNT, AT(task_outputs), .least = 1, .most = 65536},
    {0},
};

bool architecture_check(const struct architecture *architecture, struct error *error) {
    return architecture->hidden % architecture->heads == 0 ||
           fail(error, "--heads %zu does not divide --hidden %zu", architecture->heads,
                architecture->hidden);
}

json_t *architecture_to_json(const struct architecture *architecture) {
    json_t *object = options_to_json(architecture_option_specs, architecture);
    json_object_set_new(object, "vocab_size", json_size(architecture->vocab_size));
    if (architecture->task_head != HEAD_NONE) {
        json_object_del(object, "generator_layers");
        json_object_update_new(object, options_to_json(task_specs, architecture));
    }
    return object;
}

bool architecture_read(struct architecture *architecture, const struct checkpoint *checkpoint,
                       struct error *error) {
    *architecture = (struct architecture){.vocab_size = checkpoint->vocabulary->size};
    struct option_group group = {NULL, architecture_option_specs, architecture};
    json_t *stored = checkpoint_object(checkpoint, "architecture");
    bool ok =
        options_from_json(&group, stored, error) &&
        options_from_json(&(struct option_group){NULL, task_specs, architecture}, stored, error);
    /* A member that we do not know would be a feature that we do not compute. */
    json_t *understood = architecture_to_json(architecture);
    ok = ok && (json_equal(stored, understood) || fail(error, "it has other members than ours")) &&
         architecture_check(architecture, error);
    json_decref(stored);
    json_decref(understood);
    return ok ||
           fail_within(error, "%s: this release cannot use its architecture: ", checkpoint->name);
}

bool architecture_read_pretrained(struct architecture *architecture,
                                  const struct checkpoint *checkpoint, struct error *error) {
    return architecture_read(architecture, checkpoint, error) &&
           (architecture->task_head == HEAD_NONE ||
            fail(error,
                 "%s: is fine-tuned, and has no generator; use the checkpoint that it came from",
                 checkpoint->name));
}

char *architecture_describe(const struct architecture *architecture) {
    struct buffer text = {0};
    buffer_printf(&text, "hidden %zu, %s, ffn %zu, %zu", architecture->hidden,
                  units_of(architecture->heads, "head").text, architecture->ffn,
                  architecture->layers);
    if (architecture->generator_layers)
        buffer_printf(&text, " + %zu", architecture->generator_layers);
    buffer_printf(&text, " layers, %s", units_of(architecture->vocab_size, "piece").text);
    return text.data;
}
