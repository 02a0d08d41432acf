/* Sets of labels, for rows that may have any number of them: reading, and scores. */
#pragma once

#include "task/evaluation.h"

/* A stretch of a list of labels' numbers, which rise. */
struct label_set {
    uint32_t first, count;
    uint64_t digest; /* equal for equal sets, as they were first read */
};

struct label_set_pair {
    struct label_set gold, guess;
};

/* Makes a set of the list's numbers from `first` on, in place. */
struct label_set label_set_close(struct id_list *numbers, size_t first);

/* Appends the set that is in the label column of the source's row. */
bool label_set_read(const struct source *source, struct labels *labels, struct id_list *numbers,
                    struct label_set *set, struct error *error);

/* These are for an evaluation whose outcomes are label_set_pairs in its `label_numbers`. */
json_t *label_set_scores(const struct evaluation *evaluation);
bool label_set_is_right(const void *outcome);
void label_set_add_breakdown(const struct evaluation *evaluation, json_t *result);
void label_set_write_breakdown(const struct evaluation *evaluation, struct output *output);
