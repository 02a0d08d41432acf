/* Finds a table's header. In turn: --header; a row with a name that an option asks for; a row with
 * well-known names; words above numbers; the one stray value in a column of classes. Only a header
 * can have a title above it. */
#include "base/path.h"
#include "text/preview.h"
#include "text/table_rows.h"

enum { MOST_TITLE_ROWS = 10 };

static bool is_among(const char *field, const char *const *names, size_t count) {
    for (size_t i = 0; i < count && names[i]; i++)
        if (names[i][strspn(names[i], "0123456789")] && field_matches(field, names[i]))
            return true;
    return false;
}

/* Files that were joined with cat have their header more than once. */
static bool is_copy(const struct preview *preview, size_t row, size_t other) {
    return buffer_equals(&preview->rows[row].record.text, &preview->rows[other].record.text);
}

/* Values come up again in their columns, and names do not. */
static bool recurs(const struct preview *preview, size_t row, bool counts_copies) {
    size_t width = preview_width(preview, row), copies = 0;
    for (size_t i = row + 1; !counts_copies && i < preview->count; i++)
        copies += is_copy(preview, row, i);
    for (size_t column = 0; width > 1 && column < width; column++) {
        const char *field = preview_field(preview, row, column);
        if (*field && preview_count(preview, row + 1, column, field) > copies)
            return true;
    }
    return false;
}

/* The first row that is too full for a title. */
static size_t first_full_row(const struct preview *preview) {
    size_t row = 0;
    while (preview->columns > 1 && row + 1 < preview->count &&
           record_filled(&preview->rows[row].record) <= preview->columns / 2)
        row++;
    return row;
}

/* Whether the rows above this one could be a title, whatever it holds. */
static bool may_follow_title(const struct preview *preview, size_t row) {
    return row <= first_full_row(preview) ||
           (preview->columns > 1 && preview->rows[row].follows_blank && !recurs(preview, 0, true));
}

static struct named_row count_names(const struct preview *preview, size_t row,
                                    const struct table_options *options, const char *const *names) {
    struct named_row named = {.row = row};
    for (size_t column = 0; column < preview_width(preview, row); column++) {
        const char *field = preview_field(preview, row, column);
        bool is_asked = is_among(field, options->asked, COUNT_OF(options->asked));
        named.asked += is_asked;
        named.known += is_asked || is_among(field, names, SIZE_MAX);
    }
    return named;
}

struct named_row header_by_names(const struct preview *preview, const struct table_options *options,
                                 const char *const *names) {
    struct named_row best = {0};
    size_t rows = size_min(preview->count, first_full_row(preview) + MOST_TITLE_ROWS + 1);
    for (size_t row = 0; row < rows; row++) {
        struct named_row named = count_names(preview, row, options, names);
        bool is_wider = preview_width(preview, row) > preview_width(preview, best.row) &&
                        preview_width(preview, best.row) == 1;
        bool is_better = named.asked != best.asked
                             ? named.asked > best.asked
                             : named.known > best.known || (named.known == best.known && is_wider);
        if (!is_better || named.known == 0 || (row > 0 && preview_width(preview, row) == 1))
            continue;
        if (named.asked > 0 || (named.known > 1 && row == 0) ||
            (!recurs(preview, row, false) && (named.known > 1 || may_follow_title(preview, row))))
            best = named;
    }
    return best;
}

static bool is_above_numbers(const struct preview *preview, size_t row) {
    for (size_t column = 0; column < preview_width(preview, row); column++)
        if (*preview_field(preview, row, column) && !preview_is_number(preview, row, column) &&
            preview_has_numbers(preview, row + 1, column))
            return !recurs(preview, row, false);
    return false;
}

/* Whether its field is the only rare value in a column of a few values that each come up often. */
static bool has_stray_value(const struct preview *preview, size_t row) {
    for (size_t column = 0; preview->count - row > 20 && column < preview->columns; column++) {
        bool is_stray =
            preview_count(preview, row, column, preview_field(preview, row, column)) == 1;
        for (size_t i = row + 1; is_stray && i < preview->count; i++)
            is_stray = preview_count(preview, row, column, preview_field(preview, i, column)) >= 3;
        if (is_stray)
            return true;
    }
    return false;
}

/* Names are short, and are neither sentences nor numbers. */
static bool could_be_names(const struct preview *preview, size_t row) {
    for (size_t column = 0; column < preview_width(preview, row); column++) {
        const char *field = preview_field(preview, row, column);
        size_t size = strlen(field);
        if (size > 40 || (size > 16 && strchr(".!?", field[size - 1])) ||
            preview_is_number(preview, row, column))
            return false;
    }
    return !recurs(preview, row, false);
}

static bool is_word_above_phrases(const struct preview *preview) {
    size_t phrases = 0;
    for (size_t row = 1; row < preview->count; row++)
        phrases += strchr(preview_field(preview, row, 0), ' ') != NULL;
    return !strchr(preview_field(preview, 0, 0), ' ') && 2 * phrases >= preview->count;
}

static bool find_above_numbers(const struct preview *preview, size_t *header) {
    for (size_t row = 0; row < size_min(preview->count, MOST_TITLE_ROWS + 1); row++) {
        if (may_follow_title(preview, row) &&
            (row == first_full_row(preview) || preview_width(preview, row) == preview->columns) &&
            is_above_numbers(preview, row)) {
            *header = row;
            return true;
        }
    }
    return false;
}

/* Whether a row that was taken for the header by one sign has another against it. */
static bool could_be_data(const struct table *table, const struct preview *preview,
                          struct named_row named) {
    if (preview->columns == 1)
        return named.known ? path_has_extension(table->name, ".txt") : preview->count < 3;
    for (size_t column = 0; named.known == 1 && column < preview->columns; column++)
        if (preview_has_numbers(preview, named.row, column))
            return true;
    return named.known == 1 ? !could_be_names(preview, named.row)
                            : named.known && recurs(preview, named.row, false);
}

void header_find(struct table *table, const struct preview *preview,
                 const struct table_options *options, const char *const *names) {
    if (options->header == HEADER_NO || preview->count == 0)
        return;
    struct named_row named = header_by_names(preview, options, names);
    size_t row = named.known ? named.row : first_full_row(preview);
    bool has_sign = named.known || find_above_numbers(preview, &row);
    bool is_settled = options->header == HEADER_YES || named.asked;
    if (options->header == HEADER_YES && !named.asked && named.known < 2)
        row = size_min(row, first_full_row(preview));
    table->has_header =
        is_settled || has_sign || (preview->columns > 1 && has_stray_value(preview, row));
    table->title_lines = table->has_header ? row : 0;
    if (is_settled)
        return;
    const char *line = table->ahead[preview->rows[row].first_line].text;
    if (table->has_header && (!has_sign || could_be_data(table, preview, named)))
        table_doubt(table,
                    "took '%.60s' for the header; say --header yes, or --header no if it is data",
                    line);
    table->doubts_first_row =
        !table->has_header && preview->count > 1 && could_be_names(preview, row) &&
        (preview->columns > 1 || (table->delimiter && is_word_above_phrases(preview)));
    if (table->doubts_first_row)
        table_doubt(
            table,
            "took '%.60s' for data; say --header no, or --header yes if it names the columns",
            line);
}
