/* Examples as an encoder takes them. An example is one feature, or several if it is a long sentence
 * to tag, a question with a long context, or a prompt for a detector. */
#pragma once

#include "task/assignment.h"

struct feature {
    size_t example;
    size_t first_id, length;
    size_t first_row, count; /* its scored rows */
    size_t second;           /* where token type 1 starts, or 0 */
};

struct example {
    size_t first_feature, feature_count;
    double gold;                     /* a class's number, or a value */
    const struct question *question; /* which stays the source's */
};

enum { SPAN_STARTS = 1, SPAN_ENDS = 2 }; /* bits in a span's targets */

/* Zero it, and set the first three. */
struct dataset {
    struct assignment *assignment;
    struct vocabulary *vocabulary;
    bool has_one_separator; /* as the architecture says */
    struct example *examples;
    struct feature *features;
    size_t example_count, example_capacity, feature_count, feature_capacity;
    size_t longest, cut; /* the longest feature, and how many examples lost text */

    struct id_list ids;
    /* For each scored row. A target is a tag's number, a span's bits, or whether a prompt's word is
     * the right one. `places` has two for each row of a span: the bytes of the context where its
     * token starts and ends. */
    struct id_list positions, targets, places;
    float *outputs; /* [rows, width], once predicted */
    size_t width, output_capacity;

    const char *context; /* the last one, with its tokens */
    struct id_list context_ids, context_places, words[2];
};

/* Adds the source's current example, with its label if `is_labelled`. */
bool dataset_add(struct dataset *dataset, const struct source *source, bool is_labelled,
                 struct error *error);

/* After the training set: puts the labels in order and closes them, and settles a number's range.
 */
void dataset_settle(struct dataset *dataset);

void dataset_make_room(struct dataset *dataset, size_t width);

/* Appends the numbers of an example's features. */
void dataset_list_features(const struct dataset *dataset, size_t example, struct id_list *features);

/* Of all that the model sees of it, after `seed`. */
uint64_t dataset_digest(const struct dataset *dataset, uint64_t seed);

/* Warns of the rows that its source skipped, and of the texts that were cut. */
void dataset_tell_of_cuts(const struct dataset *dataset, const struct source *source,
                          tell_fn *warn);

void dataset_clear(struct dataset *dataset);
void dataset_free(struct dataset *dataset);
