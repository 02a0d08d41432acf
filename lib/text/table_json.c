/* A table's rows from JSON objects. A row costs what its own members do, however many columns the
 * other rows have made. */
#include <ctype.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "text/table_rows.h"

static char *lower_case(const char *name) {
    char *lower = string_new("%s", name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* A member goes under its own name, or one that differs in case and that this row does not use. */
static size_t column_of(const struct table *table, const char *name) {
    const json_t *column = json_object_get(table->json_columns, name);
    if (column)
        return (size_t)json_integer_value(column);
    char *lower = lower_case(name);
    column = json_object_get(table->json_lower_columns, lower);
    free(lower);
    size_t number = (size_t)json_integer_value(column);
    return column && !json_object_get(table->object, record_field(&table->names, number))
               ? number
               : NO_COLUMN;
}

static size_t add_column(struct table *table, const char *name) {
    char *lower = lower_case(name);
    json_object_set_new(table->json_columns, name, json_size(table->columns));
    if (!json_object_get(table->json_lower_columns, lower))
        json_object_set_new(table->json_lower_columns, lower, json_size(table->columns));
    free(lower);
    record_add_field(&table->names, name, strlen(name));
    record_add_field(&table->row, "", 0);
    table->row.starts.ids[table->columns] = 0;
    return table->columns++;
}

static void set_field(struct table *table, size_t column, const json_t *value) {
    char *dumped =
        json_is_string(value) || json_is_null(value)
            ? NULL
            : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
    record_set_field(&table->row, column, dumped ? dumped : json_string_value(value),
                     dumped ? strlen(dumped) : json_string_length(value));
    *id_list_extend(&table->json_filled, 1) = (uint32_t)column;
    free(dumped);
}

/* A field that the row lacks starts at 0, where the text is empty. */
static void clear_row(struct table *table) {
    for (size_t i = 0; i < table->json_filled.count; i++)
        table->row.starts.ids[table->json_filled.ids[i]] = 0;
    table->json_filled.count = 0;
    buffer_cut(&table->row.text, 0);
    json_decref(table->object);
}

void table_split_json(struct table *table, const char *text, size_t size) {
    clear_row(table);
    table->object = jsonl_read_object(text, size, &table->fault);
    table->is_bad = !table->object;
    const char *name;
    json_t *value;
    json_object_foreach (table->object, name, value) {
        size_t column = column_of(table, name);
        if (column == NO_COLUMN && table->only_ahead)
            column = add_column(table, name);
        if (column != NO_COLUMN)
            set_field(table, column, value);
    }
    for (size_t i = 0; !table->is_bad && i < table->needed.count; i++) {
        table->is_bad = table->row.starts.ids[table->needed.ids[i]] == 0;
        if (table->is_bad)
            error_set(&table->fault, "has no field '%.60s'",
                      record_field(&table->names, table->needed.ids[i]));
    }
}

bool table_find_members(struct table *table, struct error *error) {
    table->json_columns = json_object();
    table->json_lower_columns = json_object();
    table->has_header = true;
    error_set(error, "%s: is empty", table->name);
    size_t capacity = 0, measured = 0, rows = 0;
    for (size_t i = 0; i < table->ahead_count; i++) {
        const struct table_line *line = &table->ahead[i];
        if (text_is_blank(line->text, strlen(line->text)))
            continue;
        table_split_json(table, line->text, strlen(line->text));
        if (table->is_bad && rows == 0)
            error_set(error, "%s:%zu: %s", table->name, line->number, table->fault.message);
        rows++;
        table->mean_sizes =
            memory_grow(table->mean_sizes, &capacity, table->columns + 1, sizeof(double));
        while (measured < table->columns)
            table->mean_sizes[measured++] = 0;
        for (size_t j = 0; j < table->json_filled.count; j++) {
            size_t column = table->json_filled.ids[j];
            table->mean_sizes[column] += (double)strlen(record_field(&table->row, column));
        }
    }
    for (size_t column = 0; column < table->columns; column++)
        table->mean_sizes[column] /= (double)rows;
    table->next_ahead = 0;
    return table->columns > 0;
}

const json_t *table_json_value(const struct table *table, size_t column) {
    return jsonl_member(table->object, record_field(&table->names, column));
}
