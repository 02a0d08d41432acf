/* The one reader of tables: CSV, TSV and rows of JSON, as people and spreadsheets save them. It
 * works out the dialect and the header from the first rows, and then streams. */
#pragma once

#include "base/lines.h"
#include "base/numbers.h"
#include "base/option.h"
#include "text/jsonl.h"
#include "text/numeral.h"
#include "text/record.h"

#define TABLE_MAX_ROW JSONL_MAX_ROW
#define NO_COLUMN SIZE_MAX

enum delimiter {
    DELIMITER_AUTO,
    DELIMITER_TAB,
    DELIMITER_COMMA,
    DELIMITER_SEMICOLON,
    DELIMITER_PIPE,
    DELIMITER_NONE,
    DELIMITER_QUOTED_TAB
};
enum header { HEADER_AUTO, HEADER_YES, HEADER_NO };

/* Zeroed, these are the defaults. */
struct table_options {
    enum delimiter delimiter;
    enum header header;
    bool skips_bad_rows;

    /* What the caller knows from its other options, and from its task. */
    const char *asked[4]; /* columns, up to the first NULL; a name among them marks the header */
    bool wants_columns;   /* lines of prose would be of no use */
};

extern const struct option_spec table_option_specs[];
extern const char *const delimiter_names[];

/* Totals over a column's first fields. */
struct profile {
    size_t bytes;
    size_t filled, phrases, lists;    /* not empty; of several words; JSON's lists and objects */
    bool has_mark[DECIMAL_COMMA + 1]; /* in a number that can be read in only one way */
};

struct table {
    const char *name;
    bool is_json, has_header, has_sep_line;
    bool is_guessed;   /* neither its options nor JSON settle its form */
    bool quotes_tabs;  /* as spreadsheets do; GLUE's TSV has no quoting */
    bool looks_quoted; /* but was not read so */
    char delimiter;    /* NUL if each line is one field */
    size_t columns;
    struct record names;      /* if it has a header */
    struct profile *profiles; /* of each column, */
    size_t profiled;          /* over this many rows */
    struct record doubts;     /* warnings about the guesses above */
    bool doubts_first_row;    /* one is that it may be a header */

    /* The current row: its fields, the text that they came from, and its first line. */
    struct record row;
    struct buffer raw;
    json_t *object; /* if it is JSON */
    size_t line;
    size_t rows, skipped; /* so far; `rows` counts those that were skipped too */
    size_t repeated_headers;
    size_t title_lines; /* above the header, and passed over */

    struct id_list needed; /* the caller's: columns that each row of JSON Lines must have */

    bool is_bad;              /* the record that was read last, */
    struct error fault;       /* and why */
    struct error first_fault; /* of those skipped, with its line */

    struct lines *lines;
    struct jsonl json;
    json_t *by_name, *by_plain_name; /* columns; plain names are trimmed, and in lower case */
    struct id_list json_filled;      /* the columns that this row has */
    bool skips_bad_rows;
    struct table_line {
        char *text;
        size_t number;
    } * ahead; /* read for working out the dialect, and then given again */
    size_t ahead_count, next_ahead;
    bool only_ahead;
};

/* The lines stay the caller's. `names`, which end with NULL, are those that a header is likely to
 * have. After table_open, `raw` is the header's text. */
struct table *table_open(struct lines *lines, const struct table_options *options,
                         const char *const *names, struct error *error);
void table_close(struct table *table);

/* Moves to the next row, and sets `has_row`. Blank rows are passed over, except where there is only
 * one column: there they are empty texts. Of live lines, each is a row, and a bad one a failure
 * that can be outlasted. */
bool table_next(struct table *table, bool *has_row, struct error *error);

static inline bool table_has_quoting(const struct table *table) {
    return table->delimiter == '\t' ? table->quotes_tabs : table->delimiter != '\0';
}

/* What the current row of JSON has in that column, or NULL. As a field, a list is its JSON text. */
const json_t *table_json_value(const struct table *table, size_t column);

/* The column with that name in the header, or NO_COLUMN. */
size_t table_column_named(const struct table *table, const char *name);

/* The column that a user's `choice`, a name or a number from 0, means for --`option`. */
bool table_column(const struct table *table, const char *choice, const char *option, size_t *column,
                  struct error *error);

/* Its name, or its number if there is no header. The caller frees it. */
char *table_column_name(const struct table *table, size_t column);

/* Adds the columns' names, and how to choose among them with --`option`, to an error. */
void table_explain_columns(const struct table *table, const char *option, struct error *error);

/* Once the rows are read: warns of doubtful guesses, and of rows that were passed over. */
void table_tell_of_doubts(const struct table *table, tell_fn *warn);

/* Says in one line what was read. The label may be NO_COLUMN. */
void table_tell_of_reading(const struct table *table, const size_t *texts, size_t text_count,
                           size_t label, tell_fn *note);

/* For adding columns. Renames one called `name` to old_NAME, in a copy of the header's text or, for
 * JSON, of a row's. */
void table_make_way(const struct table *table, struct buffer *raw, const char *name);

/* The size of a row's text without any empty fields past the last column, which would push new ones
 * from under their names. */
size_t table_row_size(const struct table *table, const char *raw);
