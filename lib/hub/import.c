#include "hub/import.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/path.h"
#include "format/checkpoint_writer.h"
#include "hub/config.h"
#include "hub/folder.h"
#include "hub/links.h"
#include "hub/modules.h"
#include "hub/tensors.h"
#include "hub/tokenizer.h"
#include "model/stored_architecture.h"

/* One folder: the discriminator's, or its generator's. */
struct side {
    const char *folder;
    json_t *config;
    const struct family *family;
    struct architecture architecture;
    struct tensors tensors;
    struct links links;
};

struct import {
    struct side sides[2];
    size_t side_count;
    struct architecture architecture;
    struct vocabulary *vocabulary;
    struct task_spec spec;
    struct modules modules;
    struct model *model;
    struct error *error;
};

/* By the tensors, since a config's class is often that of the model that this one came from. */
static void find_heads(struct side *side) {
    struct architecture *sizes = &side->architecture;
    const struct family *family = side->family;
    const struct tensors *tensors = &side->tensors;
    const char *class =
        json_string_value(json_array_get(json_object_get(side->config, "architectures"), 0));
    const char *out = !class                                          ? NULL
                      : ends_with(class, "ForSequenceClassification") ? family->classifier.out
                      : ends_with(class, "ForTokenClassification")    ? TOKEN_HEAD_NAME
                                                                      : NULL;
    size_t sides = tensors_rows(tensors, family_span_head(family));
    if (sides && (!family->span_head || (class && ends_with(class, "ForQuestionAnswering"))))
        *sizes = architecture_for_task(*sizes, HEAD_SPAN, sides);
    else if (out && tensors_rows(tensors, out))
        *sizes = architecture_for_task(
            *sizes, ends_with(class, "ForTokenClassification") ? HEAD_TOKEN : HEAD_SEQUENCE,
            size_min(tensors_rows(tensors, out), MAX_LABELS));
    else if (tensors_rows(tensors, family->word_head.dense))
        sizes->heads.has_word_head = true;
    else
        sizes->heads.has_detector =
            family->design.detectors_have_dense && tensors_rows(tensors, DETECTOR_NAME);
    sizes->heads.has_pooler = sizes->heads.task == HEAD_NONE && tensors_rows(tensors, POOLER_NAME);
    sizes->provenance.is_imported = true;
}

/* A name such as FacebookAI/roberta-base gets the command that fetches that model. */
static bool refuse_missing(const char *folder, struct error *error) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    const char *rest = folder + strspn(folder, letters);
    if (*rest == '/' && rest[1])
        rest += 1 + strspn(rest + 1, letters);
    if (*rest || !isalnum((unsigned char)*folder) || access(folder, F_OK) == 0)
        return fail(error, "%s: is not a folder with a " CONFIG_FILE "; download the model first",
                    folder);
    return fail(
        error,
        "%s: is no folder here; if it names a public model, download the model first: hf download "
        "%s "
        "--include '*.json' --include '*.txt' --include 'model*.safetensors' --local-dir %s",
        folder, folder, folder);
}

static bool open_side(struct side *side, struct error *error) {
    if (!folder_has(side->folder, CONFIG_FILE))
        return refuse_missing(side->folder, error);
    if (!folder_read_object(side->folder, CONFIG_FILE, true, &side->config, error) ||
        !(side->family = config_read_family(side->folder, side->config, error)) ||
        !config_read_sizes(side->folder, side->config, side->family, &side->architecture, error) ||
        !tensors_open(&side->tensors, side->folder, family_prefix(side->family), error))
        return false;
    find_heads(side);
    return true;
}

static bool join_generator(struct import *import) {
    struct architecture *ours = &import->architecture;
    const struct side *side = &import->sides[1];
    const struct architecture *its = &side->architecture;
    if (!its->heads.has_word_head || ours->heads.has_word_head || ours->heads.task != HEAD_NONE)
        return fail(import->error,
                    "expected a pre-trained discriminator and then a masked-word model, its "
                    "generator, not %s and %s",
                    import->sides[0].folder, side->folder);
    if (side->family != import->sides[0].family ||
        its->embeddings.vocab_size != ours->embeddings.vocab_size ||
        its->embeddings.positions != ours->embeddings.positions ||
        its->embeddings.token_types != ours->embeddings.token_types ||
        its->epsilon != ours->epsilon || its->rotary.base != ours->rotary.base ||
        its->rotary.window_base != ours->rotary.window_base ||
        its->rotary.window != ours->rotary.window ||
        its->rotary.global_every != ours->rotary.global_every ||
        architecture_embedding_size(its) != architecture_embedding_size(ours))
        return fail(import->error,
                    "%s: differs from %s in its family, its epsilon, its positions or the shapes "
                    "of its embeddings",
                    side->folder, import->sides[0].folder);
    struct stack_sizes sizes = its->discriminator, others = ours->discriminator;
    bool is_as_wide =
        sizes.hidden == others.hidden && sizes.heads == others.heads && sizes.ffn == others.ffn;
    ours->generator = is_as_wide ? (struct stack_sizes){.layers = sizes.layers} : sizes;
    return true;
}

static bool read_vocabulary(struct import *import) {
    struct architecture *sizes = &import->architecture;
    const char *folder = import->sides[0].folder;
    enum pair_form pairs;
    import->vocabulary =
        tokenizer_read(folder, sizes->embeddings.vocab_size, &pairs, import->error);
    if (!import->vocabulary)
        return false;
    sizes->has_one_separator = pairs != PAIR_TWO_SEPARATORS;
    if (pairs == PAIR_UNTYPED && sizes->embeddings.token_types > 1)
        return fail(import->error,
                    "%s: cannot represent a post_processor that gives a pair's texts one token "
                    "type, where the model has two",
                    folder);
    if (import->vocabulary->size > sizes->embeddings.vocab_size)
        return fail(import->error, "%s: the tokenizer has %s, and the model only %zu", folder,
                    units_of(import->vocabulary->size, "piece").text, sizes->embeddings.vocab_size);
    const struct family *family = import->sides[0].family;
    uint32_t pad = family_pad(family, import->vocabulary->pad);
    return import->vocabulary->pad == pad ||
           fail(import->error,
                "%s: cannot represent an %s whose pad id is not %u: it would skip that id's "
                "positions",
                folder, family->class_name, pad);
}

/* The name that the file has the tensor under, of its own and its twin's. */
static const char *name_in(const struct side *side, const struct link *link) {
    bool has_only_twin = !json_object_get(side->tensors.entries, link->theirs.name) &&
                         json_object_get(side->tensors.entries, link->twin);
    return has_only_twin ? link->twin : link->theirs.name;
}

/* Sets `is_same` if two tensors, which must be of the link's shape, have the same values. */
static bool compare(struct side *const sides[2], const char *const names[2],
                    const struct link *link, bool *is_same, struct error *error) {
    size_t count = stored_tensor_count(&link->theirs);
    if (!tensors_check(&sides[0]->tensors, names[0], &link->theirs, error) ||
        !tensors_check(&sides[1]->tensors, names[1], &link->theirs, error))
        return false;
    float *values = memory_new(2 * count, sizeof *values);
    bool ok = tensors_read(&sides[0]->tensors, names[0], values, error) &&
              tensors_read(&sides[1]->tensors, names[1], values + count, error);
    *is_same = memcmp(values, values + count, count * sizeof *values) == 0;
    free(values);
    return ok;
}

static bool check_links(struct side *side, tell_fn *note, struct error *error) {
    for (const struct link *link = side->links.items; link < side->links.items + side->links.count;
         link++) {
        const char *name = name_in(side, link);
        bool is_tied = true;
        if (!tensors_check(&side->tensors, name, &link->theirs, error) ||
            (json_object_get(side->tensors.unread, link->twin) &&
             !compare((struct side *[]){side, side}, (const char *[]){name, link->twin}, link,
                      &is_tied, error)))
            return false;
        if (!is_tied)
            return fail(error, "%s: cannot represent tensor %s, which is not tied to %s",
                        side->tensors.path, link->twin, name);
    }
    const char *name;
    json_t *entry;
    json_object_foreach (side->tensors.unread, name, entry) {
        bool is_idle =
            starts_with(name, "cls.seq_relationship.") || starts_with(name, POOLER_NAME ".");
        if (is_idle && ends_with(name, ".weight"))
            note("left out the %s, which nothing here runs",
                 *name == 'c' ? "next-sentence head" : "pooler");
        else if (!is_idle && !ends_with(name, ".position_ids") &&
                 !ends_with(name, ".token_type_ids"))
            return fail(error, "%s: cannot represent tensor %s", side->tensors.path, name);
    }
    return true;
}

static void link_up(struct import *import) {
    model_free(import->model);
    import->model = model_new(&import->architecture);
    for (size_t i = 0; i < import->side_count; i++) {
        free(import->sides[i].links.items);
        import->sides[i].links =
            links_new(import->sides[i].family, import->model,
                      i ? &import->model->generator : &import->model->discriminator);
    }
}

/* A generator keeps embeddings of its own only if they are not the discriminator's. */
static bool part_embeddings(struct import *import) {
    struct side *const sides[2] = {&import->sides[0], &import->sides[1]};
    bool are_same = true;
    for (const struct link *link = sides[0]->links.items;
         are_same && starts_with(link->theirs.name, "embeddings."); link++)
        if (!compare(sides, (const char *[]){name_in(sides[0], link), name_in(sides[1], link)},
                     link, &are_same, import->error))
            return false;
    import->architecture.has_generator_embeddings = !are_same;
    link_up(import);
    return true;
}

/* The dense module that has a parameter, and its name there; or NULL. */
static struct tensors *find_in_modules(struct import *import, const struct parameter *parameter,
                                       const char **name) {
    for (size_t i = 0; i < import->modules.dense_count; i++) {
        struct affine layer = modules_dense_layer(import->model, i);
        *name = parameter == layer.weight ? DENSE_WEIGHT_NAME : DENSE_BIAS_NAME;
        if (parameter == layer.weight || parameter == layer.bias)
            return &import->modules.denses[i];
    }
    return NULL;
}

/* A parameter's values, for the caller to free, from the first folder that has it. */
static float *read_parameter(struct import *import, const struct parameter *parameter) {
    float *values = memory_new(stored_tensor_count(&parameter->stored), sizeof *values);
    const char *name;
    struct tensors *module = find_in_modules(import, parameter, &name);
    bool is_found = module,
         ok = !module || (tensors_check(module, name, &parameter->stored, import->error) &&
                          tensors_read(module, name, values, import->error));
    for (const struct side *side = import->sides;
         !is_found && side < import->sides + import->side_count; side++) {
        for (const struct link *link = side->links.items;
             ok && link < side->links.items + side->links.count; link++) {
            if (link->ours != parameter)
                continue;
            size_t count = stored_tensor_count(&link->theirs);
            float *theirs = memory_new(count, sizeof *theirs);
            ok = tensors_read(&side->tensors, name_in(side, link), theirs, import->error);
            for (size_t i = link->skipped; i < count; i++)
                values[link->first + i - link->skipped] = link->is_negated ? -theirs[i] : theirs[i];
            free(theirs);
            is_found = true;
        }
    }
    assert(is_found);
    if (!ok)
        free(values);
    return ok ? values : NULL;
}

/* Reads all the weights, to digest them and, if there is a writer, to write them. */
static bool pour(struct import *import, struct checkpoint_writer *writer, uint64_t *digest) {
    for (const struct parameter *parameter = import->model->parameters.first; parameter;
         parameter = parameter->next) {
        size_t count = stored_tensor_count(&parameter->stored);
        float *values = read_parameter(import, parameter);
        if (!values)
            return false;
        *digest = XXH3_64bits_withSeed(values, count * sizeof *values, *digest);
        if (writer)
            checkpoint_writer_add(writer, values, count);
        free(values);
    }
    return true;
}

static bool write_checkpoint(struct import *import, struct output *output) {
    const struct model *model = import->model;
    uint64_t lineage = 0;
    if (!pour(import, NULL, &lineage))
        return false;
    json_t *metadata = metadata_new(0, lineage);
    architecture_store(&import->architecture, metadata);
    if (import->architecture.heads.task != HEAD_NONE)
        metadata_set_object(metadata, "task", task_spec_to_json(&import->spec));
    if (import->modules.prompts)
        metadata_set_object(metadata, PROMPTS_KEY, json_incref(import->modules.prompts));
    struct stored_tensor *tensors = memory_new(model->parameters.count, sizeof *tensors);
    size_t count = 0;
    for (const struct parameter *each = model->parameters.first; each; each = each->next)
        tensors[count++] = each->stored;
    struct checkpoint_writer *writer =
        checkpoint_writer_new(output, metadata, tensors, count, import->vocabulary);
    bool ok = pour(import, writer, &lineage);
    checkpoint_writer_close(writer);
    free(tensors);
    json_decref(metadata);
    return ok;
}

/* Two dense modules are a pooled head of ours, which modules.c wrote. */
static bool take_modules(struct import *import, tell_fn *warn) {
    struct architecture *architecture = &import->architecture;
    const struct side *side = import->sides;
    const struct modules *modules = &import->modules;
    if (architecture->heads.task != HEAD_NONE)
        return true;
    if (!modules_read(&import->modules, side->folder, architecture, config_has_task(side->config),
                      warn, import->error))
        return false;
    if (modules->dense_count < MOST_DENSE_MODULES) {
        architecture->heads.embedder = modules->embedder;
        return true;
    }
    const struct embedder *its = &modules->embedder;
    *architecture = architecture_for_task(*architecture, HEAD_SEQUENCE, modules->outputs);
    architecture->provenance.is_imported = true;
    architecture->heads.pooling.kind = its->pooling == EMBEDDER_FIRST ? POOL_MEAN : POOL_TOKENS;
    architecture->heads.pooling.layers[architecture->discriminator.layers - 1] = true;
    return (its->pooling != EMBEDDER_MAX && !its->normalises && !its->lowers_case &&
            !modules->prompts && its->activation == task_head_activation(architecture) &&
            !its->has_no_bias) ||
           fail(import->error,
                "%s/" MODULES_FILE
                ": cannot represent two dense modules that are not as we exported them",
                side->folder);
}

static bool prepare(struct import *import, tell_fn *note, tell_fn *warn) {
    struct side *first = &import->sides[0], *second = import->side_count == 2 ? first + 1 : NULL;
    struct error *error = import->error;
    if (!open_side(first, error) || (second && !open_side(second, error)))
        return false;
    import->architecture = first->architecture;
    if (!(second ? join_generator(import) : take_modules(import, warn)) ||
        (import->architecture.heads.task != HEAD_NONE &&
         !config_read_task(first->folder, first->config, &import->architecture, &import->spec,
                           error)))
        return false;
    link_up(import);
    /* The vocabulary comes last, once the weights have borne out its size. */
    return check_links(first, note, error) &&
           (!second || (part_embeddings(import) && check_links(second, note, error))) &&
           read_vocabulary(import);
}

bool hub_import(const char *folder, const char *generator, struct output *output, tell_fn *note,
                tell_fn *warn, struct error *error) {
    struct import import = {{{folder}, {generator}}, generator ? 2 : 1, .error = error};
    bool ok = prepare(&import, note, warn) && write_checkpoint(&import, output);
    for (struct side *side = import.sides; side < import.sides + import.side_count; side++) {
        json_decref(side->config);
        tensors_close(&side->tensors);
        free(side->links.items);
    }
    vocabulary_free(import.vocabulary);
    task_spec_free(&import.spec);
    model_free(import.model);
    modules_close(&import.modules);
    return ok;
}
