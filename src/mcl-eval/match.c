#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/program.h"
#include "eval.h"

static bool next(struct source *source) {
    struct error error;
    bool has_example;
    program_check(source_next(source, &has_example, &error), &error);
    return has_example;
}

/* A class's number, or a value. */
static double read_label(const struct source *source, struct labels *labels) {
    struct error error;
    double value = 0;
    uint32_t number = 0;
    if (source->task->kind == TASK_NUMBER) {
        program_check(source_number(source, &value, &error), &error);
        return value;
    }
    program_check(labels_find(labels, task_label(source->task, source_field(source, source->label)),
                              &number, &error) ||
                      source_fail_here(source, 0, &error),
                  &error);
    return number;
}

/* Rows have an index unless there is one column, or the file is a table that was appended to. */
static size_t find_index_column(const struct source *guesses) {
    const struct table *table = guesses->table;
    if (table->has_header)
        return guesses->label == 1 && table_column_named(table, "index") == 0 ? 0 : NO_COLUMN;
    return table->columns > 1 ? 0 : NO_COLUMN;
}

static void open_guesses(struct source *guesses, const char *path, const struct task *task) {
    struct error error;
    *guesses = (struct source){task, input_name_of(path), lines_open(path, NULL, &error)};
    if (guesses->lines)
        guesses->table = table_open(guesses->lines, &(struct table_options){0},
                                    (const char *const[]){"index", "prediction", NULL}, &error);
    program_check(guesses->table, &error);
    guesses->label = table_column_named(guesses->table, "prediction");
    if (guesses->label == NO_COLUMN && guesses->table->columns > 2)
        program_die("%s: has no column named prediction", guesses->name);
    if (guesses->label == NO_COLUMN)
        guesses->label = guesses->table->columns - 1;
}

static void refuse_nan(const struct source *guesses, const struct labels *labels,
                       size_t gold_labels, double guess) {
    if (guesses->task->kind == TASK_CLASSES && (size_t)guess >= gold_labels &&
        field_matches(labels->names[(size_t)guess], "nan"))
        program_die("%s:%zu: the prediction is NaN", guesses->name, guesses->table->line);
}

/* `rows` has each gold example's row; it is rising, with gaps where bad rows were skipped. */
static void place_guesses(struct source *guesses, const struct id_list *rows, struct labels *labels,
                          struct judged *judged) {
    size_t index_column = find_index_column(guesses), span = rows->ids[rows->count - 1] + 1,
           count = 0;
    size_t gold_labels = labels->count;
    struct verdict **by_row = memory_new(span, sizeof *by_row);
    for (size_t i = 0; i < rows->count; i++)
        by_row[rows->ids[i]] = &judged->verdicts[i];
    for (; next(guesses); count++) {
        double row = count < rows->count ? rows->ids[count] : (double)span;
        if (index_column != NO_COLUMN &&
            !field_number(source_field(guesses, index_column), false, &row))
            row = -1;
        if (row < 0 || row != floor(row) || row >= (double)span || !by_row[(size_t)row])
            program_die(
                "%s:%zu: %s; the gold has %s, counted from 0", guesses->name, guesses->table->line,
                index_column == NO_COLUMN ? "too many predictions" : "no row has this index",
                units_of(rows->count, "row").text);
        if (!isnan(by_row[(size_t)row]->guess))
            program_die("%s:%zu: index %.0f is repeated", guesses->name, guesses->table->line, row);
        by_row[(size_t)row]->guess = read_label(guesses, labels);
        refuse_nan(guesses, labels, gold_labels, by_row[(size_t)row]->guess);
    }
    if (count < rows->count)
        program_die("%s: has %s for %s of gold", guesses->name, units_of(count, "prediction").text,
                    units_of(rows->count, "row").text);
    if (labels->count > gold_labels)
        program_warn("%s: predicts '%s', which is not in the gold", guesses->name,
                     labels->names[gold_labels]);
    free(by_row);
}

static void match_rows(struct source *gold, const char *path, struct labels *labels,
                       struct judged *judged) {
    struct id_list rows = {0};
    labels_fix(labels, gold->task->labels);
    while (next(gold)) {
        judged_add(judged, (struct verdict){read_label(gold, labels), NAN});
        *id_list_extend(&rows, 1) = (uint32_t)gold->table->rows - 1;
    }
    if (rows.count == 0)
        program_die("%s: has no rows", gold->name);
    struct task unbounded = *gold->task;
    unbounded.greatest = 0; /* others' predictions need not keep to a range */
    struct source guesses;
    open_guesses(&guesses, path, &unbounded);
    place_guesses(&guesses, &rows, labels, judged);
    source_close(&guesses);
    id_list_free(&rows);
    if (gold->task->kind != TASK_CLASSES || labels->is_closed)
        return;
    uint32_t *renumbered = labels_sort(labels);
    for (struct verdict *verdict = judged->verdicts; verdict < judged->verdicts + judged->count;
         verdict++)
        *verdict =
            (struct verdict){renumbered[(size_t)verdict->gold], renumbered[(size_t)verdict->guess]};
    free(renumbered);
}

static const char **tags_of(const struct source *source, struct labels *labels) {
    const char **tags = memory_new(source->conll.numbers.count, sizeof *tags);
    for (size_t word = 0; word < source->conll.numbers.count; word++) {
        struct error error;
        uint32_t number;
        program_check(labels_find(labels, conll_field(&source->conll, word, source->label), &number,
                                  &error) ||
                          source_fail_here(source, word, &error),
                      &error);
        tags[word] = labels->names[number];
    }
    return tags;
}

static void match_sentences(struct source *gold, const char *path, struct labels *labels,
                            struct judged *judged) {
    struct source guesses;
    struct error error;
    program_check(source_open(&guesses, path, &(struct source_options){0},
                              &(struct source_needs){gold->task, .needs_labels = true}, &error),
                  &error);
    while (next(gold)) {
        size_t words = gold->conll.numbers.count;
        if (!next(&guesses))
            program_die("%s: ends before the sentence at %s:%u", guesses.name, gold->name,
                        gold->conll.numbers.ids[0]);
        if (guesses.conll.numbers.count != words)
            program_die("%s:%u: the sentence has %s, and that at %s:%u has %zu", guesses.name,
                        guesses.conll.numbers.ids[0],
                        units_of(guesses.conll.numbers.count, "word").text, gold->name,
                        gold->conll.numbers.ids[0], words);
        const char **right = tags_of(gold, labels), **guessed = tags_of(&guesses, labels);
        judged_add_tags(judged, right, guessed, words);
        free(right);
        free(guessed);
    }
    if (next(&guesses))
        program_die("%s:%u: has more sentences than the gold", guesses.name,
                    guesses.conll.numbers.ids[0]);
    source_close(&guesses);
}

/* An object with a string, or a number, for each question and for nothing else. */
static json_t *read_by_question(const char *path, const struct squad *gold, bool has_numbers) {
    struct error error;
    json_t *object = json_read_file(path, NULL, &error);
    program_check(object, &error);
    for (size_t i = 0; i < gold->count; i++) {
        const json_t *value = json_object_get(object, gold->questions[i].id);
        if (has_numbers ? !json_is_number(value) : !json_is_string(value))
            program_die("%s: has no %s for question %s", input_name_of(path),
                        has_numbers ? "null score" : "answer", gold->questions[i].id);
    }
    if (json_object_size(object) > gold->count)
        program_die("%s: has %zu entries for %s", input_name_of(path), json_object_size(object),
                    units_of(gold->count, "question").text);
    return object;
}

static void match_answers(const struct squad *gold, const char *path, const char *null_path,
                          struct judged *judged) {
    json_t *answers = read_by_question(path, gold, false), *places = json_object(), *value;
    json_t *nulls = null_path ? read_by_question(null_path, gold, true) : NULL;
    const char *id;
    json_object_foreach (nulls, id, value) {
        json_object_set_new(places, id, json_integer((json_int_t)json_object_size(places)));
    }
    for (const struct question *question = gold->questions;
         question < gold->questions + gold->count; question++) {
        struct answer_score score =
            score_answer(question, json_string_value(json_object_get(answers, question->id)));
        if (nulls)
            score.null_score = json_number_value(json_object_get(nulls, question->id));
        score.null_order = (size_t)json_integer_value(json_object_get(places, question->id));
        judged_add(judged, (struct verdict){.answer = score});
    }
    json_decref(answers);
    json_decref(nulls);
    json_decref(places);
}

void match(const struct options *options, const char *predictions, struct labels *labels,
           struct judged *judged) {
    struct source gold;
    struct error error;
    program_check(source_open(&gold, options->gold, &options->source,
                              &(struct source_needs){judged->task, .needs_labels = true}, &error),
                  &error);
    if (judged->task->kind == TASK_SPAN)
        match_answers(&gold.squad, predictions, options->null_scores, judged);
    else if (judged->task->kind == TASK_TAGS)
        match_sentences(&gold, predictions, labels, judged);
    else
        match_rows(&gold, predictions, labels, judged);
    source_tell_of_skips(&gold, program_warn);
    labels_tell_of_variant(labels, program_warn);
    source_close(&gold);
}
