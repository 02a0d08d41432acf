/* Works out a table's delimiter, title and header from the lines that were read ahead. */
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/path.h"
#include "text/table_rows.h"

static const char delimiters[] = {
    [DELIMITER_TAB] = '\t', [DELIMITER_COMMA] = ',', [DELIMITER_SEMICOLON] = ';',
    [DELIMITER_PIPE] = '|', [DELIMITER_NONE] = '\0', [DELIMITER_QUOTED_TAB] = '\t'};

/* The first records that are not blank, as one delimiter splits them. */
struct preview {
    struct preview_row {
        struct record record;
        size_t first_line; /* among those read ahead */
    } * rows;
    size_t count;
    size_t columns, agreeing; /* the commonest number of fields, and how many rows have it */
    bool is_broken;
};

static void preview_free(struct preview *preview) {
    for (size_t i = 0; i < preview->count; i++)
        record_free(&preview->rows[i].record);
    free(preview->rows);
}

static struct preview read_preview(struct table *table, size_t start, struct error *error) {
    struct preview preview = {.rows = memory_new(table->ahead_count, sizeof *preview.rows),
                              .columns = 1};
    table->next_ahead = start;
    for (bool has_record = true; has_record && !preview.is_broken;) {
        size_t first_line = table->next_ahead;
        preview.is_broken = !table_read_record(table, &has_record, error);
        if (!preview.is_broken && has_record && record_filled(&table->row) > 0) {
            preview.rows[preview.count++] = (struct preview_row){table->row, first_line};
            table->row = (struct record){0};
        }
    }
    for (size_t i = 0; i < preview.count; i++) {
        size_t columns = preview.rows[i].record.starts.count, agreeing = 0;
        for (size_t j = 0; j < preview.count; j++)
            agreeing += preview.rows[j].record.starts.count == columns;
        if (agreeing > preview.agreeing ||
            (agreeing == preview.agreeing && columns > preview.columns)) {
            preview.columns = columns;
            preview.agreeing = agreeing;
        }
    }
    return preview;
}

static bool has_name(const char *field, const char *const *names) {
    for (; *names; names++)
        if (field_matches(field, *names))
            return true;
    return false;
}

/* Prose has commas too. So a delimiter needs nearly all the rows to agree, or else half of them and
 * either the file's name or a known header on its side. */
static size_t support_for(const struct table *table, const struct preview *preview,
                          const char *const *names) {
    bool is_expected = path_has_extension(table->name, ".csv") || table->delimiter == '\t',
         is_named = false;
    for (size_t i = 0; i < size_min(preview->count, 5); i++) {
        const struct record *record = &preview->rows[i].record;
        for (size_t j = 0; j < record->starts.count; j++) {
            if (!has_name(record_field(record, j), names))
                continue;
            if (record->starts.count == 1 && i == 0)
                return 0; /* a header of one column */
            is_named |= record->starts.count == preview->columns;
        }
    }
    bool is_enough = is_expected || is_named
                         ? 2 * preview->agreeing >= preview->count
                         : 10 * preview->agreeing >= 9 * preview->count && preview->count > 1;
    return preview->columns > 1 && is_enough
               ? preview->agreeing + (is_named ? table->ahead_count : 0)
               : 0;
}

static char guess_delimiter(struct table *table, const char *const *names) {
    bool is_tsv = path_has_extension(table->name, ".tsv");
    for (size_t i = 0; is_tsv && i < table->ahead_count; i++)
        if (strchr(table->ahead[i].text, '\t'))
            return '\t';
    char best = (char)(is_tsv ? '\t' : path_has_extension(table->name, ".csv") ? ',' : '\0');
    size_t most = is_tsv ? table->ahead_count : 0; /* only a known header outweighs that name */
    for (const char *candidate = "\t;,|"; *candidate;
         candidate++) { /* a comma may be a decimal one */
        struct error ignored;
        table->delimiter = *candidate;
        struct preview preview = read_preview(table, 0, &ignored);
        size_t support = support_for(table, &preview, names);
        if (support > most) {
            most = support;
            best = *candidate;
        }
        preview_free(&preview);
    }
    return best;
}

/* A header's field never comes up again below it. It is a known name, or text above numbers. */
static bool is_header(const struct preview *preview, size_t row, const char *const *names) {
    const struct record *first = &preview->rows[row].record;
    bool has_sign = false;
    for (size_t column = 0; column < first->starts.count; column++) {
        const char *field = record_field(first, column);
        size_t below = 0, numbers = 0, repeats = 0;
        double number;
        for (size_t i = row + 1; i < preview->count; i++) {
            const struct record *record = &preview->rows[i].record;
            if (column >= record->starts.count)
                continue;
            below++;
            numbers += field_number(record_field(record, column), true, &number);
            repeats += *field && strcmp(field, record_field(record, column)) == 0;
        }
        if (repeats > 0 && first->starts.count > 1)
            return false;
        has_sign |= has_name(field, names) || (*field && below > 0 && numbers == below &&
                                               !field_number(field, true, &number));
    }
    return has_sign;
}

/* With no other sign, a first row is a header if its field is the only rare value in a column of a
 * few values that each come up often. */
static bool has_lone_value(const struct preview *preview, size_t row) {
    for (size_t column = 0; preview->count - row > 20 && column < preview->columns; column++) {
        size_t rare = 0;
        bool first_is_rare = false;
        for (size_t i = row; i < preview->count; i++) {
            size_t same = 0;
            for (size_t j = row; j < preview->count; j++) {
                const struct record *a = &preview->rows[i].record, *b = &preview->rows[j].record;
                same += column < size_min(a->starts.count, b->starts.count) &&
                        strcmp(record_field(a, column), record_field(b, column)) == 0;
            }
            first_is_rare |= i == row && same == 1;
            rare += same < 3;
        }
        if (first_is_rare && rare == 1)
            return true;
    }
    return false;
}

/* Returns the preview's first row of data. Only a header can have a title above it. */
static size_t find_header(struct table *table, const struct preview *preview, enum header header,
                          const char *const *names) {
    size_t row = 0;
    while (preview->columns > 1 && row + 1 < preview->count &&
           record_filled(&preview->rows[row].record) <= preview->columns / 2 &&
           !(preview->rows[row].record.starts.count == preview->columns &&
             is_header(preview, row, names)))
        row++;
    table->has_header = preview->count > 0 && header != HEADER_NO &&
                        (header == HEADER_YES || is_header(preview, row, names) ||
                         (preview->columns > 1 && has_lone_value(preview, row)));
    if (!table->has_header)
        return 0;
    table->title_lines = row;
    table->next_ahead = preview->rows[row].first_line;
    bool has_record;
    struct error ignored;
    table_read_record(table, &has_record, &ignored);
    table->names = table->row;
    table->row = (struct record){0};
    return row + 1;
}

static void measure_columns(struct table *table, const struct preview *preview, size_t first_row) {
    table->mean_sizes = memory_new(table->columns, sizeof *table->mean_sizes);
    for (size_t i = first_row; i < preview->count; i++) {
        const struct record *record = &preview->rows[i].record;
        for (size_t column = 0; column < size_min(table->columns, record->starts.count); column++)
            table->mean_sizes[column] +=
                share_of(strlen(record_field(record, column)), preview->count - first_row);
    }
}

/* R and spreadsheets quote every name in a header, or every field. */
static bool has_quoted_tabs(const char *line) {
    for (const char *tab = strchr(line, '\t'); tab; tab = strchr(tab + 1, '\t'))
        if (tab == line || tab[-1] != '"' || tab[1] != '"')
            return false;
    return *line == '"' && ends_with(line, "\"") && strchr(line, '\t');
}

bool table_find_dialect(struct table *table, const struct table_options *options,
                        const char *const *names, struct error *error) {
    size_t start = 0;
    while (start + 1 < table->ahead_count &&
           text_is_blank(table->ahead[start].text, strlen(table->ahead[start].text)))
        start++;
    const char *first = table->ahead[start].text;
    table->has_sep_line = strncasecmp(first, "sep=", 4) == 0 && strlen(first) == 5;
    table->quotes_tabs = options->delimiter == DELIMITER_QUOTED_TAB ||
                         (options->delimiter == DELIMITER_AUTO && has_quoted_tabs(first));
    if (options->delimiter != DELIMITER_AUTO)
        table->delimiter = delimiters[options->delimiter];
    else if (table->has_sep_line)
        table->delimiter = first[4];
    else
        table->delimiter = guess_delimiter(table, names);

    start = table->has_sep_line ? start + 1 : 0;
    struct preview preview = read_preview(table, start, error);
    bool ok = !preview.is_broken;
    table->next_ahead = start;
    size_t first_row = find_header(table, &preview, options->header, names);
    table->columns = table->has_header ? table->names.starts.count : preview.columns;
    if (!table->has_header && preview.count > 0 && preview.agreeing == 1)
        table->columns = preview.rows[0].record.starts.count;
    measure_columns(table, &preview, first_row);
    preview_free(&preview);
    return ok;
}
