#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/program.h"
#include "eval.h"
#include "score/statistics.h"

/* The paper's columns. Its average is over the first nine, and so leaves WNLI out. */
static const char *const columns[] = {
    "mnli-matched", "mnli-mismatched", "qqp",      "qnli",    "sst2", "cola", "rte", "mrpc", "stsb",
    "wnli",         "squad",           "classify", "regress", "tag"};
enum { AVERAGED = 9 };

struct column {
    const char *metric;
    struct buffer scores; /* doubles */
};

static bool add_result(struct column *found, const json_t *result) {
    const char *name = json_string_value(json_object_get(result, "task"));
    const char *split = json_string_value(json_object_get(result, "split"));
    size_t task = 0, column = 0;
    while (name && scored_task_names[task] && strcmp(scored_task_names[task], name) != 0)
        task++;
    if (!name || !scored_task_names[task])
        return false;
    char *full = string_new("%s%s%s", name, split ? "-" : "", split ? split : "");
    while (column < COUNT_OF(columns) && strcmp(columns[column], full) != 0)
        column++;
    free(full);
    const json_t *score = json_object_get(result, tasks[task].metric);
    if (column == COUNT_OF(columns) || !json_is_number(score))
        return false;
    found[column].metric = tasks[task].metric;
    buffer_add(&found[column].scores, &(double){json_number_value(score)}, sizeof(double));
    return true;
}

static void read_results(struct column *found, const char *path) {
    struct error error;
    struct lines *lines = lines_open(path, NULL, &error);
    size_t count = 0;
    for (struct line line;;) {
        program_check(lines && lines_next(lines, &line, &error), &error);
        if (!line.text)
            break;
        json_t *result = json_loads(line.text, 0, NULL);
        if (!text_is_blank(line.text, line.size) && !add_result(found, result))
            program_die("%s:%zu: expected a result of mcl-eval --format json", input_name_of(path),
                        line.number);
        count += result != NULL;
        json_decref(result);
    }
    if (count == 0)
        program_die("%s: is empty", input_name_of(path));
    lines_close(lines);
}

static json_t *describe(const struct column *column) {
    double *scores = (double *)(void *)column->scores.data, mean = 0, squares = 0;
    size_t runs = column->scores.size / sizeof *scores;
    double median = quantile(scores, runs, 0.5);
    for (size_t i = 0; i < runs; i++)
        mean += scores[i] / (double)runs;
    for (size_t i = 0; i < runs; i++)
        squares += (scores[i] - mean) * (scores[i] - mean);
    return json_pack("{s:s,s:f,s:f,s:f,s:f,s:f,s:I}", "metric", column->metric, "median", median,
                     "mean", mean, "least", scores[0], "greatest", scores[runs - 1], "deviation",
                     runs > 1 ? sqrt(squares / (double)(runs - 1)) : 0, "runs", (json_int_t)runs);
}

static double figure(const json_t *row, const char *name) {
    return json_number_value(json_object_get(row, name));
}

static void write_table(json_t *rows, double average, size_t averaged, struct output *output) {
    output_printf(output, "%-16s %-9s %7s %7s %8s %9s %5s\n", "task", "metric", "median", "least",
                  "greatest", "deviation", "runs");
    const char *name;
    json_t *row;
    json_object_foreach (rows, name, row) {
        output_printf(output, "%-16s %-9s %7.2f %7.2f %8.2f %9.2f %5.0f\n", name,
                      json_string_value(json_object_get(row, "metric")), figure(row, "median"),
                      figure(row, "least"), figure(row, "greatest"), figure(row, "deviation"),
                      figure(row, "runs"));
    }
    if (averaged == AVERAGED)
        output_printf(output, "%-26s %7.2f\n", "GLUE average", average);
    else if (averaged > 0)
        output_printf(output, "There is no GLUE average: %zu of its nine numbers are here.\n",
                      averaged);
}

void summarise(const struct command *command, enum format format, struct output *output) {
    struct column found[COUNT_OF(columns)] = {{0}};
    for (size_t i = 0; i < command->operand_count; i++)
        read_results(found, command->operands[i]);
    json_t *rows = json_object();
    double average = 0;
    size_t averaged = 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!found[i].metric)
            continue;
        json_t *row = describe(&found[i]);
        average += i < AVERAGED ? figure(row, "median") / AVERAGED : 0;
        averaged += i < AVERAGED;
        json_object_set_new(rows, columns[i], row);
        buffer_free(&found[i].scores);
    }
    if (format == FORMAT_JSON)
        json_write_exact(output, json_pack("{s:O,s:o}", "tasks", rows, "average",
                                           json_figure(averaged == AVERAGED ? average : NAN)));
    else
        write_table(rows, average, averaged, output);
    json_decref(rows);
}
