#include "hub/config.h"

#include <stdio.h>

#include "base/json.h"
#include "hub/folder.h"

/* What their labels cannot say, so that a model that we exported comes back whole. */
#define TASK_KEY "mcl_task"

static bool refuse(const char *folder, const json_t *config, const char *key, struct error *error) {
    return folder_refuse(folder, CONFIG_FILE, key, json_object_get(config, key), error);
}

/* Settings that, if they are there at all, must have these values. */
static bool check_settings(const char *folder, const json_t *config, enum family family,
                           struct error *error) {
    json_t *usual = json_pack("{s:s,s:s,s:b,s:b,s:{},s:n,s:n,s:i}", families[family].act, "gelu",
                              "position_embedding_type", "absolute", "is_decoder", false,
                              "add_cross_attention", false, "pruned_heads", "quantization_config",
                              "auto_map", "relative_attention_num_buckets", BUCKETS),
           *value;
    const char *key;
    bool ok = true;
    json_object_foreach (usual, key, value) {
        const json_t *given = json_object_get(config, key);
        ok = ok && (!given || json_is_null(given) || json_equal(given, value) ||
                    refuse(folder, config, key, error));
    }
    json_decref(usual);
    return ok;
}

static json_int_t number_of(const json_t *config, const char *key, json_int_t usual) {
    const json_t *number = json_object_get(config, key);
    return number ? json_integer_value(number) : usual;
}

bool config_read_sizes(const char *folder, const json_t *config, struct architecture *architecture,
                       struct error *error) {
    enum family family = 0;
    while (family_names[family] && !json_says(config, "model_type", family_names[family]))
        family++;
    if (!family_names[family])
        return fail(error,
                    "%s/" CONFIG_FILE
                    ": model_type is %.40s; expected mpnet, bert, distilbert or electra",
                    folder, json_text(config, "model_type", "missing"));
    const struct family_facts *keys = &families[family];
    const json_t *epsilon =
        family == FAMILY_DISTILBERT ? NULL : json_object_get(config, "layer_norm_eps");
    json_int_t hidden = number_of(config, keys->hidden, 0),
               size = number_of(config, "vocab_size", 0);
    json_int_t narrow =
        family == FAMILY_ELECTRA ? number_of(config, "embedding_size", 128) : hidden;
    if (size < 1 || (size_t)size > VOCABULARY_MAX_PIECES)
        return refuse(folder, config, "vocab_size", error);
    if (epsilon && !(json_number_value(epsilon) > 0))
        return refuse(folder, config, "layer_norm_eps", error);
    json_t *ours = json_pack(
        "{s:s,s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:f}", "family", family_names[family], "hidden", hidden,
        "heads", number_of(config, keys->heads, 0), "ffn", number_of(config, keys->ffn, 0),
        "layers", number_of(config, keys->layers, 0), "positions",
        (json_int_t)((size_t)number_of(config, "max_position_embeddings", 512) -
                     keys->unused_positions),
        "token_types",
        family == FAMILY_BERT || family == FAMILY_ELECTRA ? number_of(config, "type_vocab_size", 2)
                                                          : 0,
        "embedding_size", narrow == hidden ? 0 : narrow, "epsilon",
        epsilon ? json_number_value(epsilon) : 1e-12);
    bool ok = architecture_from_json(architecture, ours, (size_t)size, error) ||
              fail_within(error, "%s/" CONFIG_FILE ": its sizes are beyond this toolkit: ", folder);
    json_decref(ours);
    if (architecture->epsilon == architecture_epsilon(&(struct architecture){0}))
        architecture->epsilon = 0;
    return ok && check_settings(folder, config, family, error);
}

static bool read_labels(const json_t *config, size_t count, struct labels *labels) {
    for (size_t i = 0; i < count; i++) {
        char key[32], usual[32];
        snprintf(key, sizeof key, "%zu", i);
        snprintf(usual, sizeof usual, "LABEL_%zu", i);
        uint32_t number;
        if (!labels_find(labels, json_text(json_object_get(config, "id2label"), key, usual),
                         &number, &(struct error){""}) ||
            number != i)
            return false;
    }
    return true;
}

bool config_read_task(const char *folder, const json_t *config,
                      const struct architecture *architecture, struct task_spec *spec,
                      struct error *error) {
    size_t outputs = architecture->task_outputs;
    const struct task *task = task_for_head(architecture->task_head, outputs);
    const struct task_kind *kind = task->kind;
    /* The model may have been trained on since we exported it, and then its own labels stand. */
    if (!task_spec_from_json(spec, json_object_get(config, TASK_KEY)) || spec->task->kind != kind ||
        spec->prompt.template || task_spec_outputs(spec) != outputs ||
        spec->seq_len > architecture->positions) {
        task_spec_free(spec);
        *spec = task_spec_new(task, architecture->positions);
    }
    spec->least = 0;
    spec->greatest = kind->is_scaled;
    labels_free(&spec->labels);
    if (json_says(config, "problem_type", "multi_label_classification") ||
        (json_says(config, "problem_type", "regression") && kind->head == HEAD_SEQUENCE &&
         outputs > 1))
        return refuse(folder, config, "problem_type", error);
    if (kind->outputs)
        return outputs == kind->outputs || refuse(folder, config, "num_labels", error);
    return read_labels(config, outputs, &spec->labels) || refuse(folder, config, "id2label", error);
}

static void add_task(json_t *config, const struct task_spec *spec) {
    const struct task_kind *kind = spec->task->kind;
    json_object_set_new(config, TASK_KEY, task_spec_to_json(spec));
    if (kind->outputs && !kind->output_name)
        return;
    json_t *names = json_object(), *numbers = json_object();
    for (size_t i = 0; i < task_spec_outputs(spec); i++) {
        const char *name = kind->output_name ? kind->output_name : spec->labels.names[i];
        char key[32];
        snprintf(key, sizeof key, "%zu", i);
        json_object_set_new(names, key, json_string(name));
        json_object_set_new(numbers, name, json_size(i));
    }
    json_object_update_new(config, json_pack("{s:o,s:o,s:s*}", "id2label", names, "label2id",
                                             numbers, "problem_type", kind->problem_type));
}

json_t *config_to_json(const struct architecture *architecture, bool of_generator, const char *head,
                       uint32_t pad, const struct task_spec *spec) {
    enum family family = architecture->family;
    const struct family_facts *keys = &families[family];
    struct widths widths = architecture_widths(architecture, of_generator);
    json_t *config = json_pack(
        "{s:[s+],s:s,s:o,s:o,s:o,s:o,s:s,s:o,s:o,s:i}", "architectures", keys->class_name,
        head ? head : "Model", "model_type", family_names[family], keys->hidden,
        json_size(widths.hidden), keys->heads, json_size(widths.heads), keys->ffn,
        json_size(widths.ffn), keys->layers,
        json_size(of_generator ? architecture->generator_layers : architecture->layers), keys->act,
        "gelu", "vocab_size", json_size(architecture->vocab_size), "max_position_embeddings",
        json_size(architecture->positions + keys->unused_positions), "pad_token_id", pad);
    if (family != FAMILY_DISTILBERT)
        json_object_set_new(config, "layer_norm_eps",
                            json_real(architecture_epsilon(architecture)));
    if (architecture->token_types)
        json_object_set_new(config, "type_vocab_size", json_size(architecture->token_types));
    if (family == FAMILY_ELECTRA)
        json_object_set_new(config, "embedding_size",
                            json_size(architecture_embedding_size(architecture)));
    if (spec)
        add_task(config, spec);
    return config;
}
