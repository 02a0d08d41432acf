#include "task/match.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

struct matcher {
    struct evaluation *evaluation;
    struct id_list rows; /* each outcome's row of the gold: rising, with gaps for skipped rows */
    struct source guesses;
    size_t index_column;
    struct slot {
        void *outcome; /* NULL for a row that was skipped */
        bool has_guess;
    } * slots;
    size_t slot_count; /* one for each row */
};

static bool read_gold_rows(struct matcher *matcher, struct source *gold, read_label_fn *read,
                           struct error *error) {
    for (bool has_row; source_next(gold, &has_row, error);) {
        if (!has_row)
            return matcher->rows.count > 0 || fail(error, "%s: has no rows", gold->name);
        if (!read(matcher->evaluation, gold, evaluation_add(matcher->evaluation), error))
            break;
        *id_list_extend(&matcher->rows, 1) = (uint32_t)gold->table->rows - 1;
    }
    return false;
}

static void make_slots(struct matcher *matcher) {
    const struct id_list *rows = &matcher->rows;
    matcher->slot_count = (size_t)rows->ids[rows->count - 1] + 1;
    matcher->slots = memory_new(matcher->slot_count, sizeof *matcher->slots);
    for (size_t i = 0; i < rows->count; i++)
        matcher->slots[rows->ids[i]].outcome = evaluation_outcome(matcher->evaluation, i);
}

/* Rows have an index unless there is one column, or the file is a table that was appended to. */
static size_t find_index_column(const struct source *guesses) {
    const struct table *table = guesses->table;
    if (table->has_header)
        return guesses->label == 1 && table_column_named(table, "index") == 0 ? 0 : NO_COLUMN;
    return table->columns > 1 ? 0 : NO_COLUMN;
}

static bool open_guesses(struct matcher *matcher, const char *path, struct error *error) {
    struct source *guesses = &matcher->guesses;
    *guesses = (struct source){.task = matcher->evaluation->task,
                               .name = input_name_of(path),
                               .lines = lines_open(path, NULL, error)};
    if (guesses->lines)
        guesses->table = table_open(guesses->lines, &(struct table_options){0},
                                    (const char *const[]){"index", "prediction", NULL}, error);
    if (!guesses->table)
        return false;
    guesses->label = table_column_named(guesses->table, "prediction");
    if (guesses->label == NO_COLUMN && guesses->table->columns > 2)
        return fail(error, "%s: has no column named prediction", guesses->name);
    if (guesses->label == NO_COLUMN)
        guesses->label = guesses->table->columns - 1;
    matcher->index_column = find_index_column(guesses);
    return true;
}

/* The outcome for the current guess, which has `earlier` ones before it; or NULL. */
static void *claim_outcome(struct matcher *matcher, size_t earlier, struct error *error) {
    const struct source *guesses = &matcher->guesses;
    bool has_index = matcher->index_column != NO_COLUMN;
    double row = -1;
    if (!has_index && earlier < matcher->rows.count)
        row = matcher->rows.ids[earlier];
    if (has_index && !field_number(source_field(guesses, matcher->index_column), false, &row))
        row = -1;
    bool is_row = row >= 0 && row == floor(row) && row < (double)matcher->slot_count;
    struct slot *slot = is_row ? &matcher->slots[(size_t)row] : NULL;
    if (!slot || !slot->outcome) {
        error_set(error, "%s; the gold has %s, counted from 0",
                  has_index ? "no row has this index" : "too many predictions",
                  units_of(matcher->rows.count, "row").text);
    } else if (slot->has_guess) {
        error_set(error, "index %.0f is repeated", row);
    } else {
        slot->has_guess = true;
        return slot->outcome;
    }
    source_fail_here(guesses, 0, error);
    return NULL;
}

static bool read_guesses(struct matcher *matcher, read_label_fn *read, struct error *error) {
    struct source *guesses = &matcher->guesses;
    bool has_row;
    make_slots(matcher);
    for (size_t count = 0; source_next(guesses, &has_row, error); count++) {
        if (!has_row)
            return count == matcher->rows.count ||
                   fail(error, "%s: has %s for %s of gold", guesses->name,
                        units_of(count, "prediction").text,
                        units_of(matcher->rows.count, "row").text);
        void *outcome = claim_outcome(matcher, count, error);
        if (!outcome || !read(matcher->evaluation, guesses, outcome, error))
            break;
    }
    return false;
}

bool match_rows(struct evaluation *evaluation, struct source *gold, read_label_fn *read_gold,
                const char *predictions, read_label_fn *read_guess, tell_fn *warn,
                struct error *error) {
    const struct labels *labels = evaluation->labels;
    struct matcher matcher = {.evaluation = evaluation};
    bool ok = read_gold_rows(&matcher, gold, read_gold, error);
    size_t gold_labels = labels->count;
    ok = ok && open_guesses(&matcher, predictions, error) &&
         read_guesses(&matcher, read_guess, error);
    if (ok && labels->count > gold_labels)
        warn("%s: predicts '%s', which is not in the gold", matcher.guesses.name,
             labels->names[gold_labels]);
    source_close(&matcher.guesses);
    id_list_free(&matcher.rows);
    free(matcher.slots);
    return ok;
}
