/* Puts each row of a table of predictions beside its row of a table of gold. */
#pragma once

#include "task/evaluation.h"

/* Reads the label of the source's current row into one side of an outcome. */
typedef bool read_label_fn(struct evaluation *evaluation, const struct source *source,
                           void *outcome, struct error *error);

/* Adds an outcome for each row of the gold. Predictions go by their index, if they have one, and
 * otherwise by their order. Fails unless every row has exactly one. */
bool match_rows(struct evaluation *evaluation, struct source *gold, read_label_fn *read_gold,
                const char *predictions, read_label_fn *read_guess, tell_fn *warn,
                struct error *error);
