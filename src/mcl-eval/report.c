#include <stdlib.h>
#include <utf8proc.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/program.h"
#include "eval.h"

enum { MOST_IN_MATRIX = 12, CONFUSIONS_SHOWN = 10, WIDEST_NAME = 60 };

static void warn_if_constant(const struct judged *judged) {
    bool gold_varies = false, guess_varies = false;
    for (size_t i = 1; i < judged->count; i++) {
        gold_varies |= judged->verdicts[i].gold != judged->verdicts[0].gold;
        guess_varies |= judged->verdicts[i].guess != judged->verdicts[0].guess;
    }
    if (judged->task->kind <= TASK_NUMBER && !(gold_varies && guess_varies))
        program_warn("the %s are constant, so correlations are given as 0",
                     guess_varies ? "gold labels" : "predictions");
}

static void write_metric(const char *name, json_t *scores, struct output *output) {
    json_t *value = json_object_get(scores, name);
    if (value) {
        output_printf(output, "%.15g\n", json_number_value(value));
        return;
    }
    struct buffer names = {0};
    const char *key;
    json_object_foreach (scores, key, value) {
        buffer_printf(&names, "%s%s", names.size ? ", " : "", key);
    }
    program_exit(EXIT_USAGE, "--metric: expected one of %s, not '%s'", names.data, name);
}

/* Writes `name`, cut or padded to `width` columns of a terminal; on the right if that is below 0.
 * Returns the columns that all of it takes. `output` may be NULL. */
static int write_name(struct output *output, const char *name, int width) {
    int taken = 0, shown = 0, bytes = 0;
    utf8proc_int32_t code;
    for (const char *at = name; *at;) {
        at += utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code);
        taken += utf8proc_charwidth(code);
        if (taken <= abs(width)) {
            shown = taken;
            bytes = (int)(at - name);
        }
    }
    int padding = abs(width) - shown;
    if (output)
        output_printf(output, "%*s%.*s%*s", width < 0 ? padding : 0, "", bytes, name,
                      width < 0 ? 0 : padding, "");
    return taken;
}

static int name_width(const struct labels *labels) {
    size_t width = strlen("class");
    for (size_t i = 0; i < labels->count; i++)
        width = size_max(width, (size_t)write_name(NULL, labels->names[i], 0));
    return (int)size_min(width, WIDEST_NAME);
}

static void write_classes(const struct labels *labels, const struct hits *hits, const char *heading,
                          struct output *output) {
    int width = name_width(labels);
    output_printf(output, "\n%-*s %10s %7s %7s %8s\n", width, heading, "precision", "recall", "f1",
                  "gold");
    for (size_t i = 0; i < labels->count; i++) {
        write_name(output, labels->names[i], width);
        output_printf(output, " %10.2f %7.2f %7.2f %8zu\n", hits_precision(hits[i]),
                      hits_recall(hits[i]), hits_f1(hits[i]), hits[i].gold);
    }
}

static void write_matrix(const struct judged *judged, struct output *output) {
    const struct labels *labels = judged->labels;
    size_t counts[MOST_IN_MATRIX][MOST_IN_MATRIX] = {{0}};
    for (size_t i = 0; i < judged->count; i++)
        counts[(size_t)judged->verdicts[i].gold][(size_t)judged->verdicts[i].guess]++;
    int width = name_width(labels), cell = labels->count > 4 ? 7 : width + 2;
    output_printf(output,
                  "\nconfusion: a row for each gold class, and a column for each prediction\n%*s",
                  width, "");
    for (size_t guess = 0; guess < labels->count; guess++) {
        output_write(output, " ", 1);
        write_name(output, labels->names[guess], -cell);
    }
    for (size_t gold = 0; gold < labels->count; gold++) {
        output_write(output, "\n", 1);
        write_name(output, labels->names[gold], width);
        for (size_t guess = 0; guess < labels->count; guess++)
            output_printf(output, " %*zu", cell, counts[gold][guess]);
    }
    output_write(output, "\n", 1);
}

/* With too many classes for a matrix, its largest cells off the diagonal. */
static void write_confusions(const struct judged *judged, struct output *output) {
    json_t *counts = json_object(), *count;
    for (const struct verdict *verdict = judged->verdicts;
         verdict < judged->verdicts + judged->count; verdict++) {
        if (verdict->gold == verdict->guess)
            continue;
        char *pair = string_new("%s taken for %s", judged->labels->names[(size_t)verdict->gold],
                                judged->labels->names[(size_t)verdict->guess]);
        json_object_set_new(counts, pair,
                            json_integer(1 + json_integer_value(json_object_get(counts, pair))));
        free(pair);
    }
    for (size_t shown = 0; shown < CONFUSIONS_SHOWN && json_object_size(counts) > 0; shown++) {
        const char *pair, *commonest = NULL;
        json_int_t most = 0;
        json_object_foreach (counts, pair, count) {
            commonest = json_integer_value(count) > most ? pair : commonest;
            most = json_integer_value(json_object_get(counts, commonest));
        }
        output_printf(output, "%s%6lld  %s\n", shown ? "" : "\ncommonest confusions\n", most,
                      commonest);
        json_object_del(counts, commonest);
    }
    json_decref(counts);
}

static void write_text(const struct options *options, const struct judged *judged, json_t *scores,
                       struct output *output) {
    double interval[2];
    judged_interval(judged, options->seed, interval);
    const char *name;
    json_t *value;
    json_object_foreach (scores, name, value) {
        output_printf(output, json_is_integer(value) ? "%-18s %6.0f" : "%-18s %6.2f", name,
                      json_number_value(value));
        if (strcmp(name, judged->task->metric) == 0)
            output_printf(output, "   95%% bootstrap interval %.2f to %.2f, over %s", interval[0],
                          interval[1], units_of(judged->count, "example").text);
        output_write(output, "\n", 1);
    }
    if (judged->types.count > 0)
        write_classes(&judged->types, judged->type_hits, "type", output);
    if (judged->task->kind != TASK_CLASSES)
        return;
    struct hits *classes = judged_classes(judged);
    write_classes(judged->labels, classes, "class", output);
    free(classes);
    (judged->labels->count <= MOST_IN_MATRIX ? write_matrix : write_confusions)(judged, output);
}

void report(const struct options *options, const struct judged *judged, struct output *output) {
    warn_if_constant(judged);
    json_t *scores = judged_scores(judged);
    if (options->metric) {
        write_metric(options->metric, scores, output);
    } else if (options->format == FORMAT_TEXT) {
        write_text(options, judged, scores, output);
    } else {
        const char *task = task_names[options->task];
        json_object_set_new(scores, "total", json_size(judged->count));
        json_object_set_new(scores, "task", json_string(task));
        if (strcmp(task, "mnli") == 0)
            json_object_set_new(
                scores, "split",
                json_string(strstr(options->gold, "mismatched") ? "mismatched" : "matched"));
        json_write_exact(output, json_incref(scores));
    }
    json_decref(scores);
}
