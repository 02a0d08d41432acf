/* Sentences whose words have fields, as CoNLL files and their kin hold them. The layout is worked
 * out from the first lines, and the rest is streamed. mcl-data(5) has the rules. */
#pragma once

#include "text/table.h"

enum conll_layout {
    CONLL_COLUMNS,  /* a word a line, and a blank line after each sentence */
    CONLL_NUMBERED, /* the same, after the word's number */
    CONLL_U,        /* the same, with Universal Dependencies' columns */
    CONLL_PROSE,    /* a sentence a line */
    CONLL_JSON,     /* a sentence a row, with a list for each column */
};

struct conll_options {
    const char *text, *label; /* the user's choices of column, or NULL */
    struct table_options table;
    bool has_tags; /* so it is no prose, and its last column is not its words */
};

struct conll {
    const char *name;
    enum conll_layout layout;
    size_t columns, word_column;
    struct record names;  /* of the first columns, if they have any */
    struct record sample; /* the fields of the first words, word by word */
    size_t header_line;   /* or 0 */

    /* The current sentence. */
    struct record fields;   /* word by word */
    struct id_list numbers; /* of each word's line */
    /* Of CoNLL-U and JSON, all the lines since the last sentence, with newlines between them. A NUL
     * follows each word's line, or the row of JSON. At the end of the file, those that are left. */
    struct buffer raw;

    /* So far. */
    size_t sentences, words, comments, ranges, empty_rows, skipped;
    size_t doubtful_line;     /* the first comment that could have been a word, or 0 */
    struct error first_fault; /* of the sentences that were skipped */

    bool is_doubtful;            /* prose would fit its columns, or columns its prose */
    bool is_prose_by_first_line; /* of live ones */
    bool has_tabs, parts_at_tabs, has_ranges, skips_bad_rows;
    unsigned tag_shapes; /* those of the last column's first fields */
    struct lines *lines;
    struct jsonl json;
    struct record ahead; /* lines read for working out the layout, and then given again */
    struct id_list ahead_numbers;
    size_t next_ahead;
};

/* The lines stay the caller's. Free it after a failure too. */
bool conll_open(struct conll *conll, struct lines *lines, const struct conll_options *options,
                struct error *error);
void conll_free(struct conll *conll);

/* Reads the next sentence. At the end of the file it has no words. */
bool conll_next(struct conll *conll, struct error *error);

static inline const char *conll_field(const struct conll *conll, size_t word, size_t column) {
    return record_field(&conll->fields, word * conll->columns + column);
}

/* Adds a line's fields, which are parted by tabs if it has any, and returns how many they are. */
size_t conll_split(const struct conll *conll, const char *line, struct record *fields);

/* The column with that name in any case, or NO_COLUMN, as for a `name` of NULL. */
size_t conll_column_named(const struct conll *conll, const char *name);

/* The column with the first of the usual names of words, or of tags, that any has. */
size_t conll_usual_column(const struct record *names, bool of_tags);

/* A row of JSON has many members that are no columns. Call this before reading any, to keep just
 * these two, as columns 0 and 1. Either may be NO_COLUMN, and is then read as empty. */
void conll_keep_members(struct conll *conll, size_t words, size_t tags);
