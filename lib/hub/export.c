#include "hub/export.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/path.h"
#include "hub/config.h"
#include "hub/folder.h"
#include "hub/links.h"
#include "hub/tokenizer.h"
#include "model/stored_architecture.h"
#include "model/weights.h"

enum { FILE_COUNT = 4 };
static const char *const file_names[FILE_COUNT] = {CONFIG_FILE, TOKENIZER_FILE,
                                                   TOKENIZER_CONFIG_FILE, WEIGHTS_FILE};

struct export {
    struct checkpoint *checkpoint;
    struct model *model;
    const struct stack *stack;
    const struct family *family;
    struct task_spec spec;
    struct links links;
    struct tokenizer_form form;
    json_t *objects[FILE_COUNT - 1];
    struct error *error;
};

/* Another model's files beside ours would be read as part of it. */
static bool check_folder(const char *folder, struct error *error) {
    DIR *entries = opendir(folder);
    bool ok = true;
    for (struct dirent *entry; ok && entries && (entry = readdir(entries));) {
        ok = *entry->d_name == '.' || strcmp(entry->d_name, "README.md") == 0;
        for (size_t i = 0; i < FILE_COUNT; i++)
            ok |= strcmp(entry->d_name, file_names[i]) == 0;
        if (!ok)
            error_set(error, "%s: has other files, such as %s; export to a new folder", folder,
                      entry->d_name);
    }
    if (entries)
        closedir(entries);
    return ok;
}

/* Their model has no range for its numbers, so that goes into the weights. */
static void adjust(const struct export *export, const struct parameter *parameter, float *values) {
    const struct head *task = model_head(export->model, TASK_HEAD);
    const struct task_spec *spec = &export->spec;
    size_t count = stored_tensor_count(&parameter->stored),
           width = count / parameter->stored.shape[0];
    if (parameter == export->stack->embeddings.tables.token ||
        parameter->kind == PARAMETER_VOCABULARY_BIAS) {
        float *ours = values + export->form.vocabulary->pad * width,
              *theirs = values + export->form.pad * width;
        for (size_t i = 0; i < width; i++) {
            float value = ours[i];
            ours[i] = theirs[i];
            theirs[i] = value;
        }
    }
    if (task && (parameter == task->out.weight || parameter == task->out.bias) &&
        spec->task->kind->is_scaled)
        for (size_t i = 0; i < count; i++)
            values[i] = (float)(values[i] * task_spec_range(spec) +
                                (parameter == task->out.bias ? spec->least : 0));
}

static bool write_tensor(const struct export *export, const struct link *link,
                         struct output *output) {
    const struct stored_tensor *ours = checkpoint_find(export->checkpoint, link->ours->stored.name);
    size_t count = stored_tensor_count(ours);
    float *zeros = memory_new(link->skipped + count, sizeof *zeros),
          *values = zeros + link->skipped;
    bool ok = export->stack->embeddings.tables.token_delta
                  ? weights_read_with_delta(export->checkpoint, ours, values, export->error)
                  : checkpoint_read(export->checkpoint, ours, 0, values, count, export->error);
    adjust(export, link->ours, values);
    for (size_t i = 0; link->is_negated && i < count; i++)
        values[i] = -values[i];
    output_write(output, zeros + link->first, stored_tensor_count(&link->theirs) * sizeof *values);
    free(zeros);
    return ok;
}

static bool write_weights(const struct export *export, struct output *output) {
    const struct links *links = &export->links;
    json_t *header = json_pack("{s:{s:s}}", "__metadata__", "format", "pt");
    for (size_t i = 0, used = 0; i < links->count; i++) {
        struct stored_tensor tensor = links->items[i].theirs;
        if (links->head && links->items[i].is_inner)
            snprintf(tensor.name, sizeof tensor.name, "%.16s.%.100s", family_prefix(export->family),
                     links->items[i].theirs.name);
        safetensors_add_entry(header, &tensor, "F32", sizeof(float), &used);
    }
    struct buffer bytes = {0};
    safetensors_add_header(&bytes, header);
    output_write(output, bytes.data, bytes.size);
    buffer_free(&bytes);
    for (size_t i = 0; i < links->count; i++)
        if (!write_tensor(export, &links->items[i], output))
            return false;
    return true;
}

static bool write_files(const struct export *export, const char *folder) {
    char *paths[FILE_COUNT];
    struct output *outputs[FILE_COUNT] = {0};
    bool is_new = access(folder, F_OK) != 0;
    bool ok = path_make_folder(folder) || fail_errno(export->error, "%s: cannot be made", folder);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        paths[i] = string_new("%s/%s", folder, file_names[i]);
        ok = ok && (outputs[i] = output_open(paths[i], OUTPUT_BINARY, export->error));
        if (ok && i < COUNT_OF(export->objects))
            (i == 1 && tokenizer_needs_exact_scores(&export->form)
                 ? json_write_exact
                 : json_write_indented)(outputs[i], json_incref(export->objects[i]));
        ok = ok && (i < COUNT_OF(export->objects) || write_weights(export, outputs[i])) &&
             output_flush(outputs[i], export->error);
    }
    for (size_t i = FILE_COUNT; i-- > 0;) { /* the config last, since that makes it a model */
        if (ok)
            ok = output_commit(outputs[i], export->error);
        else
            output_abandon(outputs[i]);
        free(paths[i]);
    }
    if (!ok && is_new)
        rmdir(folder);
    return ok;
}

static bool prepare(struct export *export, bool of_generator) {
    struct checkpoint *checkpoint = export->checkpoint;
    struct architecture sizes;
    struct error *error = export->error;
    if (!architecture_read(&sizes, checkpoint, error))
        return false;
    if (of_generator && !sizes.generator.layers)
        return fail(error, "%s: has no generator", checkpoint->name);
    if (sizes.heads.pooling.kind || sizes.heads.task > HEAD_SPAN)
        return fail(error, "%s: transformers has no class for a head that %s", checkpoint->name,
                    sizes.heads.pooling.kind           ? "pools layers or tokens"
                    : sizes.heads.task == HEAD_POINTER ? "writes keyphrases"
                                                       : "answers a prompt");
    if (architecture_alters_attention(&sizes))
        return fail(error,
                    "%s: transformers has no class for a model with --sparse, --chunk or "
                    "--relative-attention",
                    checkpoint->name);
    const struct family *family = export->family = family_of(&sizes);
    if (!family)
        return fail(error, "%s: this release knows no class of transformers for its family, %s",
                    checkpoint->name, architecture_family(&sizes));
    export->model = model_new(&sizes);
    bool has_task = sizes.heads.task != HEAD_NONE;
    if (!weights_check(export->model, checkpoint, "", error) ||
        !checkpoint_verify(checkpoint, error) ||
        (has_task && !task_spec_read(&export->spec, checkpoint, &sizes, error)))
        return false;
    export->stack = of_generator ? &export->model->generator : &export->model->discriminator;
    export->links = links_new(family, export->model, export->stack);
    export->form = (struct tokenizer_form){.vocabulary = checkpoint->vocabulary,
                                           .pad = family_pad(family, checkpoint->vocabulary->pad),
                                           .has_one_separator = sizes.has_one_separator,
                                           .has_types = sizes.has_one_separator &&
                                                        sizes.embeddings.token_types > 1,
                                           .positions = sizes.embeddings.positions};
    export->objects[0] = config_to_json(family, &sizes, export->stack->sizes, export->links.head,
                                        checkpoint->vocabulary, has_task ? &export->spec : NULL);
    export->objects[1] = tokenizer_to_json(&export->form, error);
    export->objects[2] = tokenizer_config_to_json(&export->form);
    return export->objects[1] || fail_within(error, "%s: ", checkpoint->name);
}

bool hub_export(struct checkpoint *checkpoint, bool of_generator, const char *folder,
                struct phrase *class_name, struct error *error) {
    struct export export = {checkpoint, .error = error};
    bool ok = check_folder(folder, error) && prepare(&export, of_generator) &&
              write_files(&export, folder);
    if (ok)
        snprintf(class_name->text, sizeof class_name->text, "%s",
                 json_string_value(
                     json_array_get(json_object_get(export.objects[0], "architectures"), 0)));
    for (size_t i = 0; i < COUNT_OF(export.objects); i++)
        json_decref(export.objects[i]);
    free(export.links.items);
    task_spec_free(&export.spec);
    model_free(export.model);
    return ok;
}
