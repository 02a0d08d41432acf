/* What a user is told of a table: how it was read, and what was doubtful about that. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "text/table_rows.h"

void table_doubt(struct table *table, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    record_add_field(&table->doubts, text, strlen(text));
}

void table_tell_of_doubts(const struct table *table, tell_fn *warn) {
    for (size_t i = 0; i < table->doubts.starts.count; i++)
        warn("%s: %s", table->name, record_field(&table->doubts, i));
    if (table->title_lines)
        warn("%s: took %s above the header for a title; if there is no header, say --header no",
             table->name, units_of(table->title_lines, "row").text);
    if (table->repeated_headers)
        warn("%s: passed over %s like the header; if there is no header, say --header no",
             table->name, units_of(table->repeated_headers, "row").text);
    if (table->skipped)
        warn("%s: skipped %s, the first at %s", table->name, units_of(table->skipped, "row").text,
             table->first_fault.message);
}

static const char *layout_of(const struct table *table) {
    if (table->is_json)
        return jsonl_layout(&table->json);
    switch (table->delimiter) {
    case '\0':
        return "a text a line";
    case '\t':
        return table->quotes_tabs ? "quoted TSV" : "TSV";
    case ';':
        return "CSV with semicolons";
    case '|':
        return "CSV with pipes";
    default:
        return "CSV";
    }
}

static void add_column_name(struct buffer *text, const char *before, const struct table *table,
                            size_t column) {
    char *name = table_column_name(table, column);
    buffer_printf(text, "%s%.60s", before, name);
    free(name);
}

void table_tell_of_reading(const struct table *table, const size_t *texts, size_t text_count,
                           size_t label, tell_fn *note) {
    struct buffer text = {0};
    buffer_printf(&text, "%s, %s%s", layout_of(table),
                  table->is_json      ? ""
                  : table->has_header ? "a header, "
                                      : "no header, ",
                  units_of(table->columns, "column").text);
    if (!lines_are_live(table->lines))
        buffer_printf(&text, ", %s", units_of(table->rows, "row").text);
    for (size_t i = 0; i < text_count; i++)
        add_column_name(&text, i ? ", " : "; text: ", table, texts[i]);
    if (label != NO_COLUMN)
        add_column_name(&text, "; label: ", table, label);
    note("%s: %s", table->name, text.data);
    buffer_free(&text);
}
