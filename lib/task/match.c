#include "task/match.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "task/pairing.h"

struct matcher {
    struct evaluation *evaluation;
    struct source guesses;
    struct pairing pairing;
    struct buffer guessed; /* an outcome for each prediction, with that side alone */

    /* For the list of mistakes: each row's fields, with a NUL after each, and each prediction. */
    struct buffer gold_fields;
    struct record guess_fields;
};

/* Of two columns with other names, it is the one that is no id, or else the second. */
static size_t find_prediction(const struct table *table) {
    size_t column = table_column_named(table, "prediction");
    if (column != NO_COLUMN || table->columns > 2)
        return column;
    bool has_id_last = table->columns == 2 && table->has_header &&
                       pairing_is_id(record_field(&table->names, 1)) &&
                       !pairing_is_id(record_field(&table->names, 0));
    return has_id_last ? 0 : table->columns - 1;
}

static bool open_guesses(struct matcher *matcher, const char *path, struct error *error) {
    static const char *const names[] = {"index", "prediction", "id", "idx", NULL};
    struct source *guesses = &matcher->guesses;
    *guesses = (struct source){.task = matcher->evaluation->task,
                               .name = input_name_of(path),
                               .lines = lines_open(path, NULL, error)};
    if (guesses->lines)
        guesses->table = table_open(guesses->lines, &(struct table_options){0}, names, error);
    if (!guesses->table)
        return false;
    guesses->label = find_prediction(guesses->table);
    return guesses->label != NO_COLUMN ||
           fail(error, "%s: has no column named prediction", guesses->name);
}

static void keep_gold_fields(struct matcher *matcher, const struct source *gold) {
    const char *label = source_field(gold, gold->label);
    buffer_add(&matcher->gold_fields, label, strlen(label) + 1);
    for (size_t column = 0; column < gold->table->columns; column++)
        if (column != gold->label)
            buffer_add(&matcher->gold_fields, source_field(gold, column),
                       strlen(source_field(gold, column)) + 1);
}

static bool read_gold_rows(struct matcher *matcher, struct source *gold, read_label_fn *read,
                           struct error *error) {
    struct evaluation *evaluation = matcher->evaluation;
    size_t genre = gold->task->splits[0] ? table_column_named(gold->table, "genre") : NO_COLUMN;
    for (bool has_row; source_next(gold, &has_row, error);) {
        if (!has_row)
            return evaluation->count > 0 || fail(error, "%s: has no rows", gold->name);
        if (!read(evaluation, gold, evaluation_add(evaluation), error))
            break;
        pairing_add_row(&matcher->pairing, gold);
        for (size_t i = 0; genre != NO_COLUMN && i < COUNT_OF(evaluation->split_rows); i++)
            evaluation->split_rows[i] += task_split_has(gold->task, i, source_field(gold, genre));
        if (evaluation->mistakes)
            keep_gold_fields(matcher, gold);
    }
    return false;
}

static bool read_guesses(struct matcher *matcher, read_label_fn *read, struct error *error) {
    struct source *guesses = &matcher->guesses;
    size_t size = guesses->task->kind->outcome_size;
    for (bool has_row; source_next(guesses, &has_row, error);) {
        if (!has_row)
            return true;
        void *outcome = memset(buffer_extend(&matcher->guessed, size), 0, size);
        if (!read(matcher->evaluation, guesses, outcome, error))
            break;
        pairing_add_row(&matcher->pairing, guesses);
        const char *text = source_field(guesses, guesses->label);
        if (matcher->evaluation->mistakes)
            record_add_field(&matcher->guess_fields, text, strlen(text));
    }
    return false;
}

static void join_sides(struct matcher *matcher) {
    struct evaluation *evaluation = matcher->evaluation;
    size_t size = evaluation->task->kind->outcome_size;
    for (size_t row = 0; row < evaluation->count; row++) {
        char *outcome = evaluation_outcome(evaluation, row);
        const char *guessed = matcher->guessed.data + matcher->pairing.pairs.ids[row] * size;
        for (size_t i = 0; i < size; i++)
            outcome[i] = (char)(outcome[i] | guessed[i]);
    }
}

static void name_mistakes(struct mistakes *mistakes, const struct source *gold) {
    struct record others = {0};
    for (size_t column = 0; column < gold->table->columns; column++) {
        char *name = table_column_name(gold->table, column);
        if (column != gold->label)
            record_add_field(&others, name, strlen(name));
        free(name);
    }
    mistakes_begin(mistakes, (const char *const[]){"index", "gold", "prediction", NULL}, &others);
    record_free(&others);
}

static void list_mistakes(const struct matcher *matcher, const struct source *gold) {
    const struct evaluation *evaluation = matcher->evaluation;
    struct mistakes *mistakes = evaluation->mistakes;
    name_mistakes(mistakes, gold);
    const char *field = matcher->gold_fields.data;
    for (size_t row = 0; row < evaluation->count; row++) {
        bool is_wrong = !evaluation->task->kind->is_right(evaluation_outcome(evaluation, row));
        if (is_wrong)
            mistakes_add_number(mistakes, matcher->pairing.rows[0].ids[row]);
        for (size_t i = 0; i < gold->table->columns; i++, field += strlen(field) + 1) {
            if (is_wrong)
                mistakes_add_text(mistakes, field);
            if (is_wrong && i == 0)
                mistakes_add_text(mistakes, record_field(&matcher->guess_fields,
                                                         matcher->pairing.pairs.ids[row]));
        }
    }
}

bool match_rows(struct evaluation *evaluation, struct source *gold, read_label_fn *read_gold,
                const char *predictions, read_label_fn *read_guess, tell_fn *warn,
                struct error *error) {
    const struct labels *labels = evaluation->labels;
    struct matcher matcher = {.evaluation = evaluation};
    struct source *guesses = &matcher.guesses;
    bool ok = open_guesses(&matcher, predictions, error) &&
              pairing_begin(&matcher.pairing, gold, guesses, evaluation->options.match, error) &&
              read_gold_rows(&matcher, gold, read_gold, error);
    size_t gold_labels = labels->count;
    ok = ok && read_guesses(&matcher, read_guess, error) &&
         pairing_finish(&matcher.pairing, warn, error);
    if (ok) {
        join_sides(&matcher);
        evaluation->note("%s: %s, matched by %s", guesses->name,
                         units_of(evaluation->count, "prediction").text, matcher.pairing.how);
    }
    if (ok && evaluation->mistakes)
        list_mistakes(&matcher, gold);
    if (ok && labels->count > gold_labels)
        warn("%s: predicts '%s', which is not in the gold", guesses->name,
             labels->names[gold_labels]);
    pairing_free(&matcher.pairing);
    source_close(guesses);
    buffer_free(&matcher.guessed);
    buffer_free(&matcher.gold_fields);
    record_free(&matcher.guess_fields);
    return ok;
}
