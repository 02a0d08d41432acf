/* Writes predictions, a batch of examples at a time. */
#pragma once

#include "base/output.h"
#include "format/npy.h"
#include "task/dataset.h"

enum embedding { EMBEDDING_MEAN, EMBEDDING_FIRST, EMBEDDING_TOKENS };

/* Zeroed, these are the defaults. */
struct writer_options {
    double null_threshold;
    bool appends, has_probabilities, has_logits, is_line_buffered;
    enum embedding embedding;
};

/* Zero it, and set the first seven. They stay the caller's, who commits the outputs. */
struct writer {
    const struct writer_options *options;
    const struct source *source;
    const struct dataset *dataset;
    size_t state_width;                  /* of the model's vectors */
    struct output *output, *null_output; /* the second is for null scores, or NULL */

    struct npy *matrix; /* takes the vectors in place of the output; or NULL */

    bool on_terminal;
    size_t rows_written;
    char **columns; /* the names of those that it adds to a table */
    size_t column_count, column_capacity;
    /* For each example in the dataset, its row's number and where its text starts in `texts`. */
    struct buffer origins, texts;
    json_t *answers, *null_scores; /* by id, for a kind that writes one object at the end */
};

void writer_begin(struct writer *writer);

/* Notes what the output needs of the source's current example. */
void writer_remember(struct writer *writer);

/* Writes all the dataset's examples, which have been predicted and reduced, and forgets them. */
void writer_flush(struct writer *writer);

/* Writes a message in the place, and the form, of the next example's answer. */
void writer_write_error(struct writer *writer, const char *message);

/* Writes what is left, and releases the writer. */
void writer_end(struct writer *writer);

/* The rest is for the kinds. */

/* Takes the name of a table's next new column, which is from string_new. */
void writer_add_column(struct writer *writer, char *name);

/* Adds `prediction`, and a column for each label if probabilities or logits are asked for. */
void writer_name_label_columns(struct writer *writer);

/* What is kept of an example: its row as it was read, if that is appended to; or a line for each
 * word of a sentence, with a NUL after each. */
const char *writer_text(const struct writer *writer, size_t example);

/* The number of the example's row in its file. */
size_t writer_index(const struct writer *writer, size_t example);

/* Writes `state_width` numbers for the example. */
void writer_write_vector(const struct writer *writer, size_t example, const double *vector);

/* A line in the making: new fields after an index, or after the user's own row in its dialect. */
struct row {
    const struct writer *writer;
    struct buffer text;
    char delimiter;
    bool quotes_texts, quotes_numbers; /* always, so that quoted TSV is known for that again */
    json_t *members;                   /* for a row of JSON Lines */
    size_t added;
    bool follows_row;
};

/* Starts a line with that text, or with an example's index or own row. */
struct row row_begin(const struct writer *writer, const char *start);
struct row row_for_example(const struct writer *writer, size_t example);

void row_add_text(struct row *row, const char *text);
void row_add_list(struct row *row, const struct record *texts);   /* as field_list.h reads it */
void row_add_labels(struct row *row, const struct record *names); /* likewise */
void row_add_json(struct row *row, json_t *value);                /* which it releases */
void row_add_number(struct row *row, double number);

/* Writes it, and releases it. */
void row_end(struct row *row);
