/* Between table.c, which reads rows, and dialect.c, which works out how from the lines read ahead.
 */
#pragma once

#include "text/table.h"

/* Reads the next record, blank or not, into `row` and `raw`. */
bool table_read_record(struct table *table, bool *has_record, struct error *error);

/* Sets the delimiter, the columns and the header, and leaves the table before its first row. */
bool table_find_dialect(struct table *table, const struct table_options *options,
                        const char *const *names, struct error *error);
