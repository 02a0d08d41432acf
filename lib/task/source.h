/* A task's file of examples, whether that is a table, CoNLL or SQuAD. */
#pragma once

#include "task/labels.h"
#include "task/tasks.h"
#include "text/conll.h"
#include "text/squad.h"
#include "text/table.h"

/* Zeroed, these are the defaults. */
struct source_options {
    const char *text, *label, *encoding, *skip_label;
    enum decimal decimal;
    struct table_options table;
    struct lines *live_lines; /* read in place of the file, and left open; or NULL */
};

extern const struct option_spec source_option_specs[];

/* What a source is opened for. */
struct source_needs {
    const struct task *task;
    bool needs_texts, needs_labels;
    bool is_of_pairs;     /* for an embedder, and so its label may be a text, or missing */
    bool are_predictions; /* its labels are to be scored */
    size_t text_count;    /* 0 if it may be 1 or 2 */
    const char *likely_texts[2], *likely_label; /* the columns of the training file, or NULL */
};

struct source {
    const struct task *task;
    const char *name;
    struct lines *lines;
    struct table *table;
    struct conll conll;
    struct squad squad;
    const char *given[2];               /* or just these texts, as its one row */
    size_t texts[2], text_count, label; /* columns; the label may be NO_COLUMN */
    size_t next_number;                 /* of a live example, for one that has no id */
    size_t taken;                       /* questions */
    bool has_column_numbers;            /* the user chose a sentence's words by number */
    struct error column_doubts[2];      /* of the choice of its words, and of its tags; or empty */

    /* The rest is for a table. */
    struct source_options options;
    bool reads_texts, reads_labels;
    bool has_third_text;            /* in the label's column */
    char *own_text;                 /* what its options' `text` points to, or NULL */
    bool has_unread;                /* text that the user may have meant to be read, */
    size_t unread;                  /* in this column; or lists, if it is one of `texts` */
    size_t unlabelled;              /* rows that --skip-label passed over */
    size_t textless, textless_line; /* labelled rows with no text, and the first */
    size_t total_line;              /* the last row's, if it says that it is a total */
    struct numerals {
        bool seen[DECIMAL_COMMA + 1]; /* decimal marks, in labels that can be read in one way */
        char ambiguous[16];           /* the first that can be read in two, */
        size_t line;                  /* or 0 */
    } numerals;
};

/* Opens the file in the form that the task's kind reads. Close it after a failure too. */
bool source_open(struct source *source, const char *path, const struct source_options *options,
                 const struct source_needs *needs, struct error *error);
void source_close(struct source *source);

/* A source whose current example is one text, or a pair. They stay the caller's. */
struct source source_of_texts(const struct task *task, const char *first, const char *second);

/* Moves to the next example: the table's row, the CoNLL sentence, or source_question. */
bool source_next(struct source *source, bool *has_example, struct error *error);

/* Lets go of the live examples so far, to which nothing points any more. */
void source_forget(struct source *source);

/* How many examples it has, or 0 if only reading them all would tell. */
size_t source_count(const struct source *source);

const char *source_field(const struct source *source, size_t column);
const struct question *source_question(const struct source *source);

/* Puts the file, and the line of the current row or of a `word` of the sentence, before an error.
 */
bool source_fail_here(const struct source *source, size_t word, struct error *error);

/* The number that the text of a label stands for. */
bool source_number(const struct source *source, const char *text, double *number);

/* source_doubts.c, for when all is read. Says in one line how it was read. */
void source_tell_of_reading(const struct source *source, tell_fn *note);

/* Warns of what was skipped, left unread or guessed in doubt. */
void source_tell_of_skips(const struct source *source, tell_fn *warn);

/* Warns of labels that are hardly meant for classes: by their names, in a table; and by how often
 * they came up, if this source alone has given them. */
void source_tell_of_labels(const struct source *source, const struct labels *labels, tell_fn *warn);
void source_tell_of_classes(const struct source *source, const struct labels *labels,
                            tell_fn *warn);

/* For the forms: opens the file's lines, or takes the live ones. */
bool source_open_lines(struct source *source, const char *path,
                       const struct source_options *options, struct error *error);

/* The forms, for a kind to choose from. */
bool source_open_table(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error);
bool source_open_texts(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error);
bool source_open_pairs(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error);
bool source_open_conll(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error);
bool source_open_squad(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error);

/* source_tags.c and source_questions.c: their parts of source_next. */
bool source_next_sentence(struct source *source, bool *has_example, struct error *error);
bool source_next_question(struct source *source, bool *has_example, struct error *error);

/* And of what a user is told, once all is read: a line on what that was, and any doubts. */
void source_describe_sentences(const struct source *source, tell_fn *note);
void source_describe_questions(const struct source *source, tell_fn *note);
void source_warn_of_sentences(const struct source *source, tell_fn *warn);
void source_warn_of_questions(const struct source *source, tell_fn *warn);

/* How a checkpoint is to know a column of sentences, or NULL. The caller frees it. */
char *source_tag_column(const struct source *source, size_t column);

/* source_texts.c: whether it has several fields, of which one is just a well-known name. */
bool line_is_like_header(const char *line);

/* source_pairs.c: takes the columns of pairs or triplets, if their names or their count show them.
 */
void source_take_pair_columns(struct source *source);

/* columns.c: finds a table's text and label columns. The names are those that mark a header. */
extern const char *const known_column_names[];
bool source_find_columns(struct source *source, const struct source_options *options,
                         const struct source_needs *needs, struct error *error);
