#include "model/architecture.h"

#define AT(field) offsetof(struct architecture, field)
const struct option_spec architecture_option_specs[] = {
    {"hidden", OPTION_COUNT, AT(discriminator.hidden), "N", "the width of both encoders", 2,
     MAX_HIDDEN},
    {"heads", OPTION_COUNT, AT(discriminator.heads), "N",
     "attention heads; they must divide the width", 1, 256},
    {"ffn", OPTION_COUNT, AT(discriminator.ffn), "N", "the width inside the feed-forward blocks", 1,
     65536},
    {"layers", OPTION_COUNT, AT(discriminator.layers), "N", "the discriminator's layers", 1,
     MAX_LAYERS},
    {"generator-layers", OPTION_COUNT, AT(generator.layers), "N", "the generator's layers", 1,
     MAX_LAYERS},
    {"positions", OPTION_COUNT, AT(embeddings.positions), "N",
     "the longest input that the model will ever take (default 512)", 3, MAX_POSITIONS},
    {0},
};

const char *const pool_names[] = {"none", "concat", "mean", "max", "tokens", NULL};

struct stack_sizes architecture_generator(const struct architecture *architecture) {
    struct stack_sizes sizes =
        architecture->generator.hidden ? architecture->generator : architecture->discriminator;
    sizes.layers = architecture->generator.layers;
    return sizes;
}

size_t architecture_embedding_size(const struct architecture *architecture) {
    size_t width = architecture->embeddings.width;
    return width ? width : architecture->discriminator.hidden;
}

double architecture_epsilon(const struct architecture *architecture) {
    return architecture->epsilon > 0 ? architecture->epsilon : 1e-5;
}

size_t pooling_layer_count(const struct pooling *pooling) {
    size_t count = 0;
    for (size_t i = 0; i < MAX_LAYERS; i++)
        count += pooling->layers[i];
    return count;
}

struct architecture architecture_for_task(struct architecture architecture,
                                          enum task_head_kind head, size_t outputs) {
    architecture.generator = (struct stack_sizes){0};
    architecture.has_generator_embeddings = architecture.provenance.is_imported = false;
    architecture.heads = (struct head_choices){.task = head, .outputs = outputs};
    return architecture;
}

struct architecture architecture_for_courses(struct architecture architecture) {
    if (architecture.generator.layers == 0)
        architecture.generator.layers = divide_up(architecture.discriminator.layers, 3);
    architecture.provenance.is_imported = false;
    architecture.heads = (struct head_choices){.has_pooler = architecture.heads.has_pooler};
    return architecture;
}

bool architecture_check(const struct architecture *architecture, struct error *error) {
    const struct stack_sizes stacks[] = {architecture->discriminator,
                                         architecture_generator(architecture)};
    for (const struct stack_sizes *sizes = stacks; sizes < stacks + COUNT_OF(stacks); sizes++) {
        if (sizes->heads == 0 || sizes->hidden % sizes->heads != 0)
            return fail(error, "--heads %zu does not divide --hidden %zu", sizes->heads,
                        sizes->hidden);
        if (sizes->ffn == 0 || stacks->layers == 0 || architecture->embeddings.positions == 0)
            return fail(error, "one of its sizes is missing");
    }
    const struct head_choices *heads = &architecture->heads;
    return ((heads->task == HEAD_NONE) == (heads->outputs == 0) &&
            (heads->task == HEAD_NONE || !architecture->generator.layers) &&
            !heads->pooling.kind == !pooling_layer_count(&heads->pooling) &&
            (!heads->pooling.kind || heads->task == HEAD_SEQUENCE)) ||
           fail(error, "its head does not agree with the rest");
}
