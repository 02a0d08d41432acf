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

static const char *const head_names[] = {"none", "sequence", "token", "span",
                                         "word", "detector", NULL};
const char *const pool_names[] = {"none", "concat", "mean", "max", "tokens", NULL};
const char *const family_names[FAMILY_COUNT + 1] = {"mpnet", "bert", "distilbert", "electra"};

/* Members that a checkpoint has only where they are not zero. */
static const struct option_spec optional_specs[] = {
    {"generator-layers", OPTION_COUNT, AT(generator_layers), .most = MAX_LAYERS},
    {"task-head", OPTION_CHOICE, AT(task_head), .choices = head_names},
    {"task-outputs", OPTION_COUNT, AT(task_outputs), .most = 65536},
    {"pool", OPTION_CHOICE, AT(pool), .choices = pool_names},
    {"family", OPTION_CHOICE, AT(family), .choices = family_names},
    {"epsilon", OPTION_REAL, AT(epsilon), .most = 1},
    {"token-types", OPTION_COUNT, AT(token_types), .most = 1024},
    {"embedding-size", OPTION_COUNT, AT(embedding_size), .most = MAX_HIDDEN},
    {"generator-hidden", OPTION_COUNT, AT(generator.hidden), .most = MAX_HIDDEN},
    {"generator-heads", OPTION_COUNT, AT(generator.heads), .most = 256},
    {"generator-ffn", OPTION_COUNT, AT(generator.ffn), .most = 65536},
    {"one-separator", OPTION_FLAG, AT(has_one_separator)},
    {"generator-embeddings", OPTION_FLAG, AT(has_generator_embeddings)},
    {"pooler", OPTION_FLAG, AT(has_pooler)},
    {"imported", OPTION_FLAG, AT(is_imported)},
    {"word-head", OPTION_FLAG, AT(has_word_head)},
    {"detector", OPTION_FLAG, AT(has_detector)},
    {0},
};

struct widths architecture_widths(const struct architecture *architecture, bool of_generator) {
    return of_generator && architecture->generator.hidden
               ? architecture->generator
               : (struct widths){architecture->hidden, architecture->heads, architecture->ffn};
}

size_t architecture_embedding_size(const struct architecture *architecture) {
    return architecture->embedding_size ? architecture->embedding_size : architecture->hidden;
}

size_t architecture_pooled_layers(const struct architecture *architecture) {
    size_t count = 0;
    for (size_t i = 0; i < architecture->layers; i++)
        count += architecture->is_pooled[i];
    return count;
}

static void set_head(struct architecture *architecture, enum task_head_kind head, size_t outputs) {
    architecture->is_imported = architecture->has_word_head = architecture->has_detector = false;
    architecture->task_head = head;
    architecture->task_outputs = outputs;
    architecture->pool = POOL_NONE;
    memset(architecture->is_pooled, 0, sizeof architecture->is_pooled);
}

double architecture_epsilon(const struct architecture *architecture) {
    return architecture->epsilon > 0 ? architecture->epsilon : 1e-5;
}

struct architecture architecture_for_task(struct architecture architecture,
                                          enum task_head_kind head, size_t outputs) {
    architecture.generator_layers = 0;
    architecture.generator = (struct widths){0};
    architecture.has_generator_embeddings = architecture.has_pooler = false;
    set_head(&architecture, head, outputs);
    return architecture;
}

struct architecture architecture_for_courses(struct architecture architecture) {
    if (architecture.generator_layers == 0)
        architecture.generator_layers = divide_up(architecture.layers, 3);
    set_head(&architecture, HEAD_NONE, 0);
    return architecture;
}

bool architecture_check(const struct architecture *architecture, struct error *error) {
    for (size_t i = 0; i < 2; i++) {
        struct widths widths = architecture_widths(architecture, i);
        if (widths.heads == 0 || widths.hidden % widths.heads != 0)
            return fail(error, "--heads %zu does not divide --hidden %zu", widths.heads,
                        widths.hidden);
        if (widths.ffn == 0 || architecture->layers == 0 || architecture->positions == 0)
            return fail(error, "one of its sizes is missing");
    }
    enum task_head_kind head = architecture->task_head;
    return ((head == HEAD_NONE) == (architecture->task_outputs == 0) &&
            (head == HEAD_NONE || !architecture->generator_layers) &&
            !architecture->pool == !architecture_pooled_layers(architecture) &&
            (!architecture->pool || head == HEAD_SEQUENCE)) ||
           fail(error, "its head does not agree with the rest");
}

json_t *architecture_to_json(const struct architecture *architecture) {
    json_t *object = options_to_json(architecture_option_specs, architecture);
    json_object_set_new(object, "vocab_size", json_size(architecture->vocab_size));
    json_object_update_new(object, options_to_json(optional_specs, architecture));
    json_t *zeros = options_to_json(optional_specs, &(struct architecture){0}), *zero;
    const char *name;
    json_object_foreach (zeros, name, zero) {
        if (json_equal(json_object_get(object, name), zero))
            json_object_del(object, name);
    }
    json_decref(zeros);
    if (architecture->pool)
        json_object_set_new(object, "pool_layers", json_array());
    for (size_t i = 0; i < architecture->layers; i++)
        if (architecture->is_pooled[i])
            json_array_append_new(json_object_get(object, "pool_layers"), json_size(i));
    return object;
}

bool architecture_from_json(struct architecture *architecture, const json_t *object,
                            size_t vocab_size, struct error *error) {
    *architecture = (struct architecture){.vocab_size = vocab_size};
    const json_t *pooled = json_object_get(object, "pool_layers");
    for (size_t i = 0; i < json_array_size(pooled); i++)
        architecture
            ->is_pooled[(size_t)json_integer_value(json_array_get(pooled, i)) % MAX_LAYERS] = true;
    return options_from_json(&(struct option_group){NULL, architecture_option_specs, architecture},
                             object, error) &&
           options_from_json(&(struct option_group){NULL, optional_specs, architecture}, object,
                             error) &&
           architecture_check(architecture, error);
}

bool architecture_read(struct architecture *architecture, const struct checkpoint *checkpoint,
                       struct error *error) {
    json_t *stored = checkpoint_object(checkpoint, "architecture");
    bool ok = architecture_from_json(architecture, stored, checkpoint->vocabulary->size, error);
    /* A member that we do not know would be a feature that we do not compute. */
    json_t *understood = architecture_to_json(architecture);
    ok = ok && (json_equal(stored, understood) || fail(error, "it has other members than ours"));
    json_decref(stored);
    json_decref(understood);
    return ok ||
           fail_within(error, "%s: this release cannot use its architecture: ", checkpoint->name);
}

char *architecture_describe(const struct architecture *architecture) {
    struct buffer text = {0};
    if (architecture->family != FAMILY_MPNET || architecture->is_imported)
        buffer_printf(&text, "%s, ", family_names[architecture->family]);
    buffer_printf(&text, "hidden %zu, %s, ffn %zu, ", architecture->hidden,
                  units_of(architecture->heads, "head").text, architecture->ffn);
    if (architecture->generator_layers)
        buffer_printf(&text, "%zu + %zu layers", architecture->layers,
                      architecture->generator_layers);
    else
        buffer_add_text(&text, units_of(architecture->layers, "layer").text);
    buffer_printf(&text, ", %s", units_of(architecture->vocab_size, "piece").text);
    return text.data;
}
