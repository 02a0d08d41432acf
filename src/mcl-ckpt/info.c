/* The verbs that describe one checkpoint: info and verify. */
#include <stdlib.h>

#include "base/json.h"
#include "base/path.h"
#include "base/program.h"
#include "train/state.h"
#include "verbs.h"

void write_escaped(struct output *output, const char *text, int width) {
    struct buffer escaped = {0};
    buffer_add_escaped(&escaped, text, strlen(text));
    output_printf(output, "%-*s", width, escaped.data);
    buffer_free(&escaped);
}

static size_t count_parameters(const struct checkpoint *checkpoint) {
    size_t count = 0;
    for (size_t i = 0; i < checkpoint->tensor_count; i++)
        if (!starts_with(checkpoint->tensors[i].name, OPTIMIZER_PREFIX))
            count += stored_tensor_count(&checkpoint->tensors[i]);
    return count;
}

static void info_as_json(const struct request *request, const struct architecture *architecture) {
    const struct checkpoint *checkpoint = request->checkpoints[0];
    json_t *report = json_pack(
        "{s:s,s:o,s:s,s:o,s:o?,s:s?,s:o,s:o,s:b,s:o}", "version", CHECKPOINT_VERSION, "step",
        json_size(checkpoint->step), "lineage", digest_text(checkpoint->lineage).text,
        "architecture", architecture_to_json(architecture), "options",
        checkpoint_object(checkpoint, "options"), "corpus", checkpoint_text(checkpoint, "corpus"),
        "vocab_size", json_size(checkpoint->vocabulary->size), "parameters",
        json_size(count_parameters(checkpoint)), "optimizer", checkpoint_has_optimizer(checkpoint),
        "bytes", json_size(checkpoint->file.size));
    if (request->lists_tensors) {
        json_t *shapes = json_object();
        for (size_t i = 0; i < checkpoint->tensor_count; i++)
            json_object_set_new(
                shapes, checkpoint->tensors[i].name,
                json_loads(stored_tensor_shape(&checkpoint->tensors[i]).text, 0, NULL));
        json_object_set_new(report, "tensors", shapes);
    }
    json_write_line(request->output, report);
}

/* As they would be typed, folded under their label. */
static void write_options(struct output *output, const struct settings_options *settings) {
    enum { INDENT = 12, WIDTH = 80 };
    const struct option_group *groups[] = {&settings->batches, &settings->learning};
    size_t column = INDENT - 1;
    output_printf(output, "%-*s", INDENT - 1, "options");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const struct option_spec *spec = groups[i]->specs; spec->name; spec++) {
            struct phrase value = option_format(spec, &settings->values);
            size_t size = strlen(" -- ") + strlen(spec->name) + strlen(value.text);
            if (column + size > WIDTH) {
                output_printf(output, "\n%*s", INDENT - 1, "");
                column = INDENT - 1;
            }
            output_printf(output, " --%s %s", spec->name, value.text);
            column += size;
        }
    }
    output_write(output, "\n", 1);
}

static void info_as_text(const struct request *request, const struct architecture *architecture) {
    const struct checkpoint *checkpoint = request->checkpoints[0];
    struct output *output = request->output;
    struct settings_options settings;
    struct settings recorded;
    struct error error;
    settings_options_init(&settings);
    program_check(settings_default_to_checkpoint(&settings, checkpoint, &recorded, &error), &error);
    char *description = architecture_describe(architecture);
    output_printf(output,
                  "model       %s\n"
                  "parameters  %s\n"
                  "step        %s of %s\n"
                  "optimiser   %s\n"
                  "lineage     %s\n"
                  "size        %s, in format version " CHECKPOINT_VERSION "\n",
                  description, units_count(count_parameters(checkpoint)).text,
                  units_count(checkpoint->step).text, units_count(recorded.steps).text,
                  checkpoint_has_optimizer(checkpoint) ? "saved, for --resume" : "none; use --init",
                  digest_text(checkpoint->lineage).text, units_bytes(checkpoint->file.size).text);
    free(description);
    write_options(output, &settings);
    for (size_t i = 0; request->lists_tensors && i < checkpoint->tensor_count; i++) {
        write_escaped(output, checkpoint->tensors[i].name, 60);
        output_printf(output, " %s\n", stored_tensor_shape(&checkpoint->tensors[i]).text);
    }
}

void info(const struct request *request) {
    struct architecture architecture;
    struct error error;
    program_check(architecture_read(&architecture, request->checkpoints[0], &error), &error);
    if (request->format == FORMAT_JSON)
        info_as_json(request, &architecture);
    else
        info_as_text(request, &architecture);
}

void verify(const struct request *request) {
    struct checkpoint *checkpoint = request->checkpoints[0];
    struct error error;
    program_check(checkpoint_verify(checkpoint, &error) && state_check(checkpoint, &error), &error);
    if (request->format == FORMAT_JSON) {
        json_write_line(request->output, json_pack("{s:b,s:o}", "sound", true, "tensors",
                                                   json_size(checkpoint->tensor_count)));
    } else if (!program_is_quiet()) {
        write_escaped(request->output, checkpoint->name, 0);
        output_printf(request->output, ": OK, %s\n",
                      units_of(checkpoint->tensor_count, "tensor").text);
    }
}
