/* A field of a table that holds several texts. */
#pragma once

#include "text/table.h"

/* Replaces `items` with those in the current row's `column`, trimmed and without the empty ones.
 * The field is a list as JSON, Python or NumPy writes one, or else is parted by semicolons. */
bool field_list_read(const struct table *table, size_t column, struct record *items,
                     struct error *error);

/* The same for labels: a list in brackets may be of numbers, and any of LABEL_MARKS parts the
 * others. Each mark that is met sets its bit in `marks`. */
#define LABEL_MARKS ";,|"
bool field_labels_read(const struct table *table, size_t column, struct record *items,
                       unsigned *marks, struct error *error);

json_t *field_list_to_json(const struct record *items);
