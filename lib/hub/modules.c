#include "hub/modules.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "hub/config.h"
#include "hub/folder.h"
#include "hub/tokenizer.h"

#define SETTINGS_FILE "sentence_bert_config.json"
#define PROMPTS_FILE "config_sentence_transformers.json"
#define CLASS_PREFIX "sentence_transformers."
#define TANH "torch.nn.modules.activation.Tanh"
#define IDENTITY "torch.nn.modules.linear.Identity"
#define GELU "torch.nn.modules.activation.GELU"
#define RELU "torch.nn.modules.activation.ReLU"

/* Both spellings are in use: a name, and the older flag. */
static const struct {
    const char *name, *flag;
} poolings[] = {[EMBEDDER_MEAN] = {"mean", "pooling_mode_mean_tokens"},
                [EMBEDDER_FIRST] = {"cls", "pooling_mode_cls_token"},
                [EMBEDDER_MAX] = {"max", "pooling_mode_max_tokens"}};

static const char *const activations[] = {[ACTIVATION_NONE] = IDENTITY,
                                          [ACTIVATION_TANH] = TANH,
                                          [ACTIVATION_GELU] = GELU,
                                          [ACTIVATION_RELU] = RELU};

/* Reading */

struct reader {
    struct modules *modules;
    const char *folder;
    size_t width;         /* of the vectors so far */
    bool excludes_prompt; /* from the pooling */
    struct error *error;
    bool is_beyond_us; /* the error is of a setting that we lack, and not of a broken file */
};

static bool lack(struct reader *reader, const char *folder, const char *file, const json_t *object,
                 const char *key) {
    reader->is_beyond_us = true;
    return folder_refuse(folder, file, key, json_object_get(object, key), reader->error);
}

static bool read_pooling(struct reader *reader, const char *folder, json_t *config) {
    enum embedder_pooling *pooling = &reader->modules->embedder.pooling;
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        if (!starts_with(key, "pooling_mode") || json_is_false(value) || json_is_null(value))
            continue;
        enum embedder_pooling found = EMBEDDER_MAX;
        while (found && strcmp(key, poolings[found].flag) != 0 &&
               !json_says(config, key, poolings[found].name))
            found--;
        if (!found || *pooling)
            return lack(reader, folder, CONFIG_FILE, config, key);
        *pooling = found;
    }
    reader->excludes_prompt = json_is_false(json_object_get(config, "include_prompt"));
    return *pooling || lack(reader, folder, CONFIG_FILE, config, "pooling_mode");
}

static bool read_dense(struct reader *reader, const char *folder, const json_t *config) {
    struct modules *modules = reader->modules;
    struct embedder *embedder = &modules->embedder;
    const char *key = config_find_unusual(
        config, json_pack("{s:o,s:b,s:s,s:s}", "in_features", json_size(reader->width),
                          "use_residual", false, "module_input_name", "sentence_embedding",
                          "module_output_name", "sentence_embedding"));
    size_t activation = 0,
           width = (size_t)json_integer_value(json_object_get(config, "out_features"));
    while (activation < COUNT_OF(activations) &&
           strcmp(json_text(config, "activation_function", TANH), activations[activation]) != 0)
        activation++;
    bool is_first = modules->dense_count == 0;
    if (!key &&
        (activation == COUNT_OF(activations) || (!is_first && activation != ACTIVATION_NONE)))
        key = "activation_function";
    if (!key && (width == 0 || (is_first && width > MAX_HIDDEN) || width > MAX_LABELS))
        key = "out_features";
    if (key)
        return lack(reader, folder, CONFIG_FILE, config, key);
    if (!folder_has(folder, WEIGHTS_FILE)) {
        reader->is_beyond_us = true;
        return fail(reader->error, "%s: has no " WEIGHTS_FILE, folder);
    }
    if (is_first) {
        embedder->dense_width = width;
        embedder->activation = (enum activation_kind)activation;
        embedder->has_no_bias = json_is_false(json_object_get(config, "bias"));
    }
    reader->width = modules->outputs = width;
    return tensors_open(&modules->denses[modules->dense_count++], folder, "", reader->error);
}

static bool is_class(const json_t *module, const char *name) {
    const char *type = json_text(module, "type", "");
    return starts_with(type, CLASS_PREFIX) && strcmp(strrchr(type, '.') + 1, name) == 0;
}

/* They are a Transformer in the folder itself, a Pooling, any Dense ones, and perhaps a Normalize.
 */
static bool read_module(struct reader *reader, const json_t *module, size_t number,
                        size_t most_denses) {
    struct modules *modules = reader->modules;
    const char *path = json_text(module, "path", "");
    if (number == 0)
        return (is_class(module, "Transformer") && !*path) ||
               lack(reader, reader->folder, MODULES_FILE, module, *path ? "path" : "type");
    if (number > 1 && is_class(module, "Normalize"))
        return modules->embedder.normalises = true;
    if (!is_class(module, number == 1 ? "Pooling" : "Dense") || modules->embedder.normalises ||
        modules->dense_count == most_denses)
        return lack(reader, reader->folder, MODULES_FILE, module, "type");
    if (!*path || *path == '.' || strchr(path, '/'))
        return lack(reader, reader->folder, MODULES_FILE, module, "path");
    char *folder = string_new("%s/%s", reader->folder, path);
    json_t *config = NULL;
    reader->is_beyond_us = !folder_has(folder, CONFIG_FILE);
    bool ok =
        folder_read_object(folder, CONFIG_FILE, true, &config, reader->error) &&
        (number == 1 ? read_pooling(reader, folder, config) : read_dense(reader, folder, config));
    json_decref(config);
    free(folder);
    return ok;
}

/* With no length of its own, it has the tokeniser's. */
static bool read_settings(struct reader *reader, size_t positions) {
    struct embedder *embedder = &reader->modules->embedder;
    json_t *settings = NULL, *tokenizer = NULL;
    bool ok =
        folder_read_object(reader->folder, SETTINGS_FILE, false, &settings, reader->error) &&
        folder_read_object(reader->folder, TOKENIZER_CONFIG_FILE, false, &tokenizer, reader->error);
    double length = json_number_value(json_object_get(settings, "max_seq_length"));
    length =
        length > 0 ? length : json_number_value(json_object_get(tokenizer, "model_max_length"));
    embedder->length = length > 0 && length < (double)positions ? (size_t)length : positions;
    embedder->lowers_case = json_is_true(json_object_get(settings, "do_lower_case"));
    ok = ok && (embedder->length >= SHORTEST_SEQUENCE ||
                lack(reader, reader->folder, SETTINGS_FILE, settings, "max_seq_length"));
    json_decref(settings);
    json_decref(tokenizer);
    return ok;
}

static bool read_prompts(struct reader *reader) {
    json_t *config, *text;
    if (!folder_read_object(reader->folder, PROMPTS_FILE, false, &config, reader->error))
        return false;
    json_t *texts = json_object_get(config, "prompts");
    const char *name, *usual = json_text(config, "default_prompt_name", NULL), *key = NULL;
    bool has_any = false;
    json_object_foreach (texts, name, text) {
        has_any |= json_string_length(text) > 0;
        key = json_is_string(text) ? key : "prompts";
    }
    key = has_any && reader->excludes_prompt ? "prompts" : key;
    key = usual && !json_object_get(texts, usual) ? "default_prompt_name" : key;
    key = json_is_integer(json_object_get(config, "truncate_dim")) ? "truncate_dim" : key;
    if (!key && has_any)
        reader->modules->prompts =
            json_pack("{s:O,s:s?}", "prompts", texts, "default_prompt_name", usual);
    bool ok = !key || lack(reader, reader->folder, PROMPTS_FILE, config, key);
    json_decref(config);
    return ok;
}

bool modules_read(struct modules *modules, const char *folder,
                  const struct architecture *architecture, bool is_classifier, tell_fn *warn,
                  struct error *error) {
    if (!folder_has(folder, MODULES_FILE))
        return true;
    struct reader reader = {modules, folder, architecture->discriminator.hidden, .error = error};
    char *path = string_new("%s/" MODULES_FILE, folder);
    json_t *list = json_read_file(path, NULL, error);
    bool ok = list && (json_is_array(list) || fail(error, "%s: expected a JSON list", path));
    for (size_t i = 0; ok && i < size_max(json_array_size(list), 2); i++)
        ok = read_module(&reader, json_array_get(list, i), i,
                         is_classifier ? MOST_DENSE_MODULES : 1);
    ok = ok && read_settings(&reader, architecture->embeddings.positions) && read_prompts(&reader);
    json_decref(list);
    free(path);
    if (ok || !reader.is_beyond_us)
        return ok;
    warn("%s; so only its encoder is imported, and --task embed will not give its own vectors",
         error->message);
    modules_close(modules);
    return true;
}

void modules_close(struct modules *modules) {
    for (size_t i = 0; i < modules->dense_count; i++)
        tensors_close(&modules->denses[i]);
    json_decref(modules->prompts);
    *modules = (struct modules){0};
}

/* Writing */

static const struct head *head_of(const struct model *model) {
    return model_head(model,
                      model->architecture.heads.embedder.pooling ? EMBEDDER_HEAD : TASK_HEAD);
}

struct affine modules_dense_layer(const struct model *model, size_t number) {
    const struct head *head = modules_can_represent(&model->architecture) ? head_of(model) : NULL;
    return !head || number >= MOST_DENSE_MODULES ? (struct affine){0}
           : number == 0                         ? head->dense
                                                 : head->out;
}

bool modules_can_represent(const struct architecture *architecture) {
    const struct pooling *pooling = &architecture->heads.pooling;
    return architecture->heads.embedder.pooling ||
           (pooling_layer_count(pooling) == 1 &&
            pooling->layers[architecture->discriminator.layers - 1]);
}

struct phrase modules_dense_folder(size_t number) {
    struct phrase folder;
    snprintf(folder.text, sizeof folder.text, "%zu_Dense", number + 2);
    return folder;
}

/* Takes the `config`, which may be NULL. */
static void add_module(json_t *files, const char *class, json_t *config) {
    json_t *list = json_object_get(files, MODULES_FILE);
    size_t number = json_array_size(list);
    char *path = number ? string_new("%zu_%s", number, class) : string_new("%s", ""),
         *file = string_new("%s/" CONFIG_FILE, path);
    json_array_append_new(list, json_pack("{s:o,s:o,s:s,s:s+}", "idx", json_size(number), "name",
                                          json_sprintf("%zu", number), "path", path, "type",
                                          CLASS_PREFIX "models.", class));
    if (config)
        json_object_set_new(files, file, config);
    free(path);
    free(file);
}

/* In the older spellings, which every release of the library reads. */
json_t *modules_to_json(const struct model *model, size_t length, const json_t *prompts) {
    const struct head_choices *heads = &model->architecture.heads;
    enum embedder_pooling pooling = heads->embedder.pooling              ? heads->embedder.pooling
                                    : heads->pooling.kind == POOL_TOKENS ? EMBEDDER_MEAN
                                                                         : EMBEDDER_FIRST;
    json_t *files =
        json_pack("{s:[],s:{s:o,s:b},s:o}", MODULES_FILE, SETTINGS_FILE, "max_seq_length",
                  json_size(length), "do_lower_case", heads->embedder.lowers_case, PROMPTS_FILE,
                  prompts ? json_deep_copy(prompts) : json_object());
    json_t *config = json_pack("{s:o}", "word_embedding_dimension",
                               json_size(model->discriminator.sizes.hidden));
    for (size_t i = EMBEDDER_MEAN; i < COUNT_OF(poolings); i++)
        json_object_set_new(config, poolings[i].flag, json_boolean(i == pooling));
    add_module(files, "Transformer", NULL);
    add_module(files, "Pooling", config);
    struct affine layer;
    for (size_t i = 0; (layer = modules_dense_layer(model, i)).weight; i++)
        add_module(files, "Dense",
                   json_pack("{s:o,s:o,s:b,s:s}", "in_features",
                             json_size(layer.weight->stored.shape[1]), "out_features",
                             json_size(layer.weight->stored.shape[0]), "bias", layer.bias != NULL,
                             "activation_function",
                             activations[i ? ACTIVATION_NONE : head_of(model)->spec.activation]));
    if (heads->embedder.normalises)
        add_module(files, "Normalize", NULL);
    return files;
}
