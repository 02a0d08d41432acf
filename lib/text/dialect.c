/* Works out what parts a table's columns: --delimiter, or else Excel's sep= line, or else the
 * delimiter with the best evidence in the lines that were read ahead. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "base/path.h"
#include "text/preview.h"
#include "text/table_rows.h"

static const char delimiters[] = {
    [DELIMITER_TAB] = '\t', [DELIMITER_COMMA] = ',', [DELIMITER_SEMICOLON] = ';',
    [DELIMITER_PIPE] = '|', [DELIMITER_NONE] = '\0', [DELIMITER_QUOTED_TAB] = '\t'};

/* From the weakest. A header can overrule the file's name, since it shows that name to be wrong. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_EVEN,   /* nearly all lines split alike, as lines of prose may by chance */
    EVIDENCE_LABELS, /* and their first or last fields are numbers or classes */
    EVIDENCE_WANTED, /* the options, the task or the file's name call for columns; or it is a tab */
    EVIDENCE_HEADER, /* it splits off a column's name */
};

struct reading {
    enum delimiter delimiter;
    enum evidence evidence;
    size_t agreeing;
    bool is_prose;      /* it mostly stands before a space, or within a number */
    bool is_one_column; /* it splits no row */
    bool has_lone_name; /* the first line is a column's name, and nothing else */
};

static bool cuts_number(const char *before, const char *after, char delimiter) {
    return delimiter == ',' && *before && isdigit((unsigned char)before[strlen(before) - 1]) &&
           strspn(after, "0123456789") == 3 && strchr(before, ' ');
}

static bool is_prose(const struct preview *preview, char delimiter) {
    size_t cuts = 0, in_prose = 0;
    for (size_t row = 0; row < preview->count; row++) {
        for (size_t column = 1; column < preview_width(preview, row); column++, cuts++) {
            const char *field = preview_field(preview, row, column);
            in_prose += *field == ' ' || (!*field && column + 1 == preview_width(preview, row)) ||
                        cuts_number(preview_field(preview, row, column - 1), field, delimiter);
        }
    }
    return delimiter != '\t' && 2 * in_prose > cuts;
}

static bool has_classes(const struct preview *preview, size_t column) {
    size_t repeated = 0;
    for (size_t row = 0; row < preview->count; row++) {
        const char *field = preview_field(preview, row, column);
        repeated += *field && preview_count(preview, 0, column, field) > 1;
    }
    return 2 * repeated > preview->count;
}

/* Many sentences start alike, up to their comma. */
static bool has_labels(const struct preview *preview, bool is_in_prose) {
    size_t last = preview->columns - 1;
    return preview_has_numbers(preview, 1, 0) || preview_has_numbers(preview, 1, last) ||
           has_classes(preview, last) || (!is_in_prose && has_classes(preview, 0));
}

static bool splits_header(const struct preview *preview, struct named_row named, bool is_in_prose) {
    size_t agreeing = 0;
    if (!named.known || preview_width(preview, named.row) < 2)
        return false;
    for (size_t row = named.row; row < preview->count; row++)
        agreeing += preview_width(preview, row) == preview_width(preview, named.row) ||
                    preview_width(preview, row) == preview->columns;
    return named.asked || named.known > 1 ||
           (!is_in_prose && 2 * agreeing >= preview->count - named.row);
}

static bool is_named_tsv(const struct table *table) {
    return path_has_extension(table->name, ".tsv") || path_has_extension(table->name, ".tab");
}

static struct reading weigh(struct table *table, enum delimiter delimiter,
                            const struct table_options *options, const char *const *names) {
    struct error ignored;
    table->delimiter = delimiters[delimiter];
    struct preview preview = preview_read(table, 0, &ignored);
    struct named_row named = header_by_names(&preview, options, names);
    struct reading reading = {
        .delimiter = delimiter,
        .agreeing = preview.agreeing,
        .is_prose = is_prose(&preview, table->delimiter),
        .is_one_column =
            preview.columns == 1 && preview.agreeing == preview.count && !preview.is_broken,
        .has_lone_name = named.known && preview_width(&preview, named.row) == 1};
    bool is_expected = delimiter == DELIMITER_TAB || path_has_extension(table->name, ".csv");
    bool splits_half = preview.columns > 1 && 2 * preview.agreeing >= preview.count;
    bool splits_all = splits_half && 10 * preview.agreeing >= 9 * preview.count;
    if (splits_header(&preview, named, reading.is_prose))
        reading.evidence = EVIDENCE_HEADER;
    else if (reading.has_lone_name)
        reading.evidence = EVIDENCE_NONE;
    else if (is_expected ? splits_half : splits_all && options->wants_columns)
        reading.evidence = EVIDENCE_WANTED;
    else if (splits_all && preview.count > 1)
        reading.evidence = has_labels(&preview, reading.is_prose) ? EVIDENCE_LABELS : EVIDENCE_EVEN;
    preview_free(&preview);
    return reading;
}

static bool is_better(const struct reading *a, const struct reading *b) {
    return a->evidence != b->evidence   ? a->evidence > b->evidence
           : a->agreeing != b->agreeing ? a->agreeing > b->agreeing
                                        : b->is_prose && !a->is_prose;
}

static bool has_ahead(const struct table *table, const char *text) {
    for (size_t i = 0; i < table->ahead_count; i++)
        if (strstr(table->ahead[i].text, text))
            return true;
    return false;
}

/* With no columns to part, a comma still says that quotes are CSV's. */
static char one_column(const struct table *table, const struct reading *commas) {
    if (!path_has_extension(table->name, ".csv"))
        return commas->has_lone_name && commas->is_one_column && has_ahead(table, ",") ? ',' : '\0';
    return commas->has_lone_name && !commas->is_one_column ? '\0' : ',';
}

/* Chooses between a table and a text a line, for a file with no header to tell. */
static bool splits_lines(struct table *table, const struct reading *best, bool wants_columns) {
    const char *name = delimiter_names[best->delimiter];
    bool is_txt = path_has_extension(table->name, ".txt");
    bool has_label_column = best->evidence == EVIDENCE_LABELS;
    bool splits =
        best->evidence == EVIDENCE_WANTED ||
        (is_txt ? has_label_column && !best->is_prose : has_label_column || !best->is_prose);
    bool is_clear = best->evidence == EVIDENCE_WANTED ? wants_columns || !best->is_prose
                    : splits                          ? has_label_column && !best->is_prose
                             : is_txt && best->is_prose && !has_label_column;
    if (!is_clear && splits)
        table_doubt(table,
                    "split each line at its %ss; say --delimiter %s, or --delimiter none if a line "
                    "is one text",
                    name, name);
    else if (!is_clear)
        table_doubt(table,
                    "took each line for one text; say --delimiter none, or --delimiter %s if it "
                    "has columns",
                    name);
    return splits;
}

static char guess_delimiter(struct table *table, const struct table_options *options,
                            const char *const *names) {
    if (is_named_tsv(table) && has_ahead(table, "\t"))
        return '\t';
    /* Of two that split alike, the comma is more likely to be a decimal one. */
    struct reading readings[] = {weigh(table, DELIMITER_TAB, options, names),
                                 weigh(table, DELIMITER_SEMICOLON, options, names),
                                 weigh(table, DELIMITER_COMMA, options, names),
                                 weigh(table, DELIMITER_PIPE, options, names)};
    const struct reading *best = readings, *commas = &readings[2];
    for (size_t i = 1; i < COUNT_OF(readings); i++)
        best = is_better(&readings[i], best) ? &readings[i] : best;
    if (best->evidence == EVIDENCE_HEADER)
        return delimiters[best->delimiter];
    if (is_named_tsv(table))
        return '\t';
    if (best->evidence == EVIDENCE_NONE)
        return one_column(table, commas);
    if (!splits_lines(table, best, options->wants_columns))
        return '\0';
    for (const struct reading *other = best + 1; other < readings + COUNT_OF(readings); other++)
        if (best->delimiter != DELIMITER_TAB && !is_better(best, other))
            table_doubt(table,
                        "%ss split it as evenly as %ss do; say --delimiter %s, or --delimiter %s",
                        delimiter_names[other->delimiter], delimiter_names[best->delimiter],
                        delimiter_names[best->delimiter], delimiter_names[other->delimiter]);
    return delimiters[best->delimiter];
}

/* R and spreadsheets quote every name in a header, or every field. */
static bool has_quoted_tabs(const char *line) {
    for (const char *tab = strchr(line, '\t'); tab; tab = strchr(tab + 1, '\t'))
        if (tab == line || tab[-1] != '"' || tab[1] != '"')
            return false;
    return *line == '"' && ends_with(line, "\"") && strchr(line, '\t');
}

static void read_header(struct table *table, const struct preview_row *header) {
    bool has_record;
    struct error ignored;
    table->next_ahead = header->first_line;
    table_read_record(table, &has_record, &ignored);
    table->names = table->row;
    table->row = (struct record){0};
    table->columns = table->names.starts.count;
    for (size_t column = 0; column < table->columns; column++)
        table_index_name(table, record_field(&table->names, column), column);
}

static void measure_columns(struct table *table, const struct preview *preview) {
    size_t first = table->has_header ? table->title_lines + 1 : 0;
    table->profiles = memory_new(table->columns, sizeof *table->profiles);
    table->profiled = preview->count - first;
    for (size_t row = first; row < preview->count; row++)
        for (size_t column = 0; column < size_min(table->columns, preview_width(preview, row));
             column++)
            profile_add(&table->profiles[column], preview_field(preview, row, column));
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
        table->delimiter = guess_delimiter(table, options, names);

    start = table->has_sep_line ? start + 1 : 0;
    struct preview preview = preview_read(table, start, error);
    header_find(table, &preview, options, names);
    table->next_ahead = start;
    table->columns =
        preview.agreeing == 1 ? size_max(preview_width(&preview, 0), 1) : preview.columns;
    if (table->has_header)
        read_header(table, &preview.rows[table->title_lines]);
    measure_columns(table, &preview);
    preview_free(&preview);
    if (table->has_header && table->is_bad)
        return fail(error, "%s:%zu: %s", table->name, table->line, table->fault.message);
    return !preview.is_broken;
}
