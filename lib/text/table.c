#include "text/table.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "text/table_rows.h"

enum { LINES_AHEAD = 200 };

const char *const delimiter_names[] = {"auto", "tab",  "comma",      "semicolon",
                                       "pipe", "none", "quoted-tab", NULL};
static const char *const header_names[] = {"auto", "yes", "no", NULL};

#define AT(field) offsetof(struct table_options, field)
const struct option_spec table_option_specs[] = {
    {.name = "delimiter",
     .kind = OPTION_CHOICE,
     .offset = AT(delimiter),
     .argument = "NAME",
     .help = "what parts a table's columns: auto (the default), tab, quoted-tab, comma, semicolon, "
             "pipe, or none for a text a line",
     .choices = delimiter_names},
    {.name = "header",
     .kind = OPTION_CHOICE,
     .offset = AT(header),
     .help = "whether its first row names the columns (default: auto)",
     .choices = header_names},
    {.name = "skip-bad-rows",
     .kind = OPTION_FLAG,
     .offset = AT(skips_bad_rows),
     .help = "count and skip rows that cannot be read, rather than stop"},
    {0},
};

static bool next_line(struct table *table, struct line *line, struct error *error) {
    *line = (struct line){0};
    if (table->next_ahead < table->ahead_count) {
        const struct table_line *kept = &table->ahead[table->next_ahead++];
        *line = (struct line){kept->text, strlen(kept->text), kept->number};
        return true;
    }
    return table->only_ahead || jsonl_next(&table->json, line, error);
}

static bool read_json_record(struct table *table, bool *has_record, struct error *error) {
    struct line line;
    do {
        if (!next_line(table, &line, error))
            return false;
    } while (line.text && text_is_blank(line.text, line.size) && !lines_are_live(table->lines));
    *has_record = line.text;
    if (line.text) {
        table->line = line.number;
        buffer_add(&table->raw, line.text, line.size);
        table_split_json(table, line.text, line.size);
    }
    return true;
}

/* A record of several lines may be a stray quote that has swallowed rows, so it cannot be skipped.
 */
static bool mark_bad_quote(struct table *table, size_t line, struct error *error) {
    table->is_bad = true;
    error_set(
        &table->fault,
        "text follows a closing quote; inside quotes, write a quote twice, or see --delimiter");
    return line == table->line || fail(error, "%s:%zu: the quote opens on line %zu, and %s",
                                       table->name, line, table->line, table->fault.message);
}

bool table_read_record(struct table *table, bool *has_record, struct error *error) {
    buffer_cut(&table->raw, 0);
    table->is_bad = false;
    if (table->is_json)
        return read_json_record(table, has_record, error);
    record_clear(&table->row);
    do {
        struct line line;
        if (!next_line(table, &line, error))
            return false;
        *has_record = line.text;
        if (table->row.inside_quotes && !table->only_ahead &&
            (!line.text || table->raw.size > TABLE_MAX_ROW))
            return fail(error, "%s:%zu: a quote opens here and is never closed", table->name,
                        table->line);
        if (!line.text)
            return true;
        table->line = table->row.inside_quotes ? table->line : line.number;
        buffer_printf(&table->raw, "%s%s", table->row.inside_quotes ? "\n" : "", line.text);
        bool is_plain_tsv = table->delimiter == '\t' && !table->quotes_tabs;
        table->looks_quoted |= is_plain_tsv && !table->only_ahead &&
                               (*line.text == '"' || strstr(line.text, "\t\"")) &&
                               strstr(line.text, "\"\"");
        if (!record_add_line(&table->row, line.text, table->delimiter, table_has_quoting(table)))
            return mark_bad_quote(table, line.number, error);
    } while (table->row.inside_quotes && !lines_are_live(table->lines));
    table->is_bad = table->row.inside_quotes;
    if (table->is_bad)
        error_set(&table->fault, "a quote opens and is not closed on its line");
    return true;
}

/* Scripts that have no spaces have characters of three bytes or more. */
void profile_add(struct profile *profile, const char *field) {
    size_t size = strlen(field), words = 0, wide = 0;
    for (size_t i = 0; i < size; i++) {
        words +=
            (i == 0 || field[i - 1] == ' ') && field[i] != ' ' && !isdigit((unsigned char)field[i]);
        wide += (unsigned char)field[i] >= 0xe0;
    }
    profile->bytes += size;
    profile->filled += size > 0;
    profile->phrases += words > 2 || wide > 6;
    profile->has_mark[numeral_mark(field)] = true;
}

static bool read_ahead(struct table *table, struct error *error) {
    table->ahead = memory_new(LINES_AHEAD, sizeof *table->ahead);
    size_t most = lines_are_live(table->lines) ? 1 : LINES_AHEAD;
    for (size_t bytes = 0; table->ahead_count < most && bytes < 16 * MIB;) {
        struct line line;
        if (!next_line(table, &line, error))
            return false;
        if (!line.text)
            break;
        table->ahead[table->ahead_count] =
            (struct table_line){string_new("%s", line.text), line.number};
        table->next_ahead = ++table->ahead_count;
        bytes += line.size;
    }
    return table->ahead_count > 0 || fail(error, "%s: is empty", table->name);
}

struct table *table_open(struct lines *lines, const struct table_options *options,
                         const char *const *names, struct error *error) {
    struct table *table = memory_new(1, sizeof *table);
    *table = (struct table){.name = input_name(lines_input(lines)),
                            .lines = lines,
                            .by_name = json_object(),
                            .by_plain_name = json_object(),
                            .skips_bad_rows = options->skips_bad_rows};
    bool ok = jsonl_open(&table->json, lines, error);
    if (options->delimiter != DELIMITER_AUTO)
        table->json = (struct jsonl){.lines = lines};
    table->is_json = table->json.is_json;
    table->is_guessed = !table->is_json && options->delimiter == DELIMITER_AUTO;
    if (table->is_json && options->skips_bad_rows && !lines_are_live(lines))
        jsonl_outlast_bad_bytes(&table->json);
    ok = ok && read_ahead(table, error);
    table->only_ahead = true;
    ok = ok && (table->is_json ? table_find_members(table, error)
                               : table_find_dialect(table, options, names, error));
    table->only_ahead = false;
    if (ok)
        return table;
    table_close(table);
    return NULL;
}

void table_close(struct table *table) {
    if (!table)
        return;
    for (size_t i = 0; i < table->ahead_count; i++)
        free(table->ahead[i].text);
    free(table->ahead);
    free(table->profiles);
    record_free(&table->doubts);
    id_list_free(&table->needed);
    id_list_free(&table->json_filled);
    jsonl_close(&table->json);
    json_decref(table->object);
    json_decref(table->by_name);
    json_decref(table->by_plain_name);
    record_free(&table->names);
    record_free(&table->row);
    buffer_free(&table->raw);
    free(table);
}

/* Empty fields past the last column are what spreadsheets leave. */
static size_t count_columns(const struct table *table) {
    size_t count = table->row.starts.count;
    while (count > table->columns && !*record_field(&table->row, count - 1))
        count--;
    return count;
}

static bool is_header_again(const struct table *table) {
    if (table->is_json || !table->has_header || table->columns == 1)
        return false;
    return buffer_equals(&table->row.text, &table->names.text);
}

static bool refuse_row(const struct table *table, struct error *error) {
    bool may_be_lines = !table->has_header && table->delimiter && !table->is_bad;
    bool may_be_quoted = table->delimiter == '\t' && !table->quotes_tabs &&
                         (*table->raw.data == '"' || strstr(table->raw.data, "\t\""));
    return fail(error, "%s:%zu: %s; --skip-bad-rows passes over such rows%s", table->name,
                table->line, table->fault.message,
                may_be_quoted  ? ", and --delimiter quoted-tab reads a spreadsheet's quotes"
                : may_be_lines ? ", and --delimiter none reads a text a line"
                               : "");
}

/* Nothing is passed over, since every line is waiting for its answer. */
static bool check_live_row(struct table *table, struct error *error) {
    const char *line = table->raw.data;
    table->rows++;
    if ((table->is_json || table->columns > 1) && text_is_blank(line, table->raw.size))
        error_set(error, "the line is blank");
    else if (table->is_bad)
        *error = table->fault;
    else if (count_columns(table) != table->columns)
        error_set(error, "expected %zu columns, found %zu", table->columns, count_columns(table));
    else if (is_header_again(table))
        error_set(error, "the line is the header again");
    else if (table->is_guessed && starts_with(line, "{\"") && ends_with(line, "}"))
        error_set(error,
                  "the line is JSON, and the first was not; --delimiter none takes it for text");
    else
        return true;
    return fail_within(error, "%s:%zu: ", table->name, table->line);
}

bool table_next(struct table *table, bool *has_row, struct error *error) {
    if (lines_are_live(table->lines))
        return table_read_record(table, has_row, error) &&
               (!*has_row || check_live_row(table, error));
    while (table_read_record(table, has_row, error)) {
        if (!*has_row)
            return true;
        if (!table->is_json && !table->is_bad && table->columns > 1 &&
            record_filled(&table->row) == 0)
            continue;
        if (is_header_again(table)) {
            table->repeated_headers++;
            continue;
        }
        table->rows++;
        if (!table->is_bad && count_columns(table) == table->columns)
            return true;
        if (!table->is_bad)
            error_set(&table->fault, "expected %zu columns, found %zu", table->columns,
                      count_columns(table));
        if (!table->skips_bad_rows)
            return refuse_row(table, error);
        if (table->skipped++ == 0)
            error_set(&table->first_fault, "line %zu: %s", table->line, table->fault.message);
    }
    return false;
}

static char *plain_name(const char *name) {
    char *plain = string_new("%s", name + strspn(name, " ")), *end = plain;
    for (; *end; end++)
        *end = (char)tolower((unsigned char)*end);
    while (end > plain && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return plain;
}

/* Of columns with one name, the first counts. */
void table_index_name(struct table *table, const char *name, size_t column) {
    char *plain = plain_name(name);
    if (!json_object_get(table->by_name, name))
        json_object_set_new(table->by_name, name, json_size(column));
    if (!json_object_get(table->by_plain_name, plain))
        json_object_set_new(table->by_plain_name, plain, json_size(column));
    free(plain);
}

size_t table_column_named(const struct table *table, const char *name) {
    const json_t *column = json_object_get(table->by_name, name);
    if (!column) {
        char *plain = plain_name(name);
        column = json_object_get(table->by_plain_name, plain);
        free(plain);
    }
    return column ? (size_t)json_integer_value(column) : NO_COLUMN;
}

bool table_column(const struct table *table, const char *choice, const char *option, size_t *column,
                  struct error *error) {
    *column = table_column_named(table, choice);
    if (*column == NO_COLUMN && *choice && !choice[strspn(choice, "0123456789")])
        *column = strtoull(choice, NULL, 10);
    if (*column < table->columns)
        return true;
    error_set(error, "%s: has no column '%s'", table->name, choice);
    table_explain_columns(table, option, error);
    return false;
}

char *table_column_name(const struct table *table, size_t column) {
    return table->has_header && *record_field(&table->names, column)
               ? string_new("%s", record_field(&table->names, column))
               : string_new("%zu", column);
}

void table_explain_columns(const struct table *table, const char *option, struct error *error) {
    struct buffer names = {0};
    for (size_t i = 0; i < table->columns && names.size < 300; i++) {
        char *name = table_column_name(table, i);
        buffer_printf(&names, "%s%s", i ? ", " : "", name);
        free(name);
    }
    struct error cause = *error;
    error_set(error, "%s; choose with --%s among %.300s%s", cause.message, option, names.data,
              table->has_header ? "" : ", or see --header and --delimiter");
    buffer_free(&names);
}
