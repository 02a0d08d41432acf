/* What a step, or a validation, adds up over its sequences. */
#pragma once

#include "device/collectives.h"
#include "pretrain/settings.h"

/* Zeroed, it is ready for use. */
struct tally {
    unsigned losses;           /* those that ran */
    double sums[LOSS_COUNT];   /* of cross-entropies */
    size_t counts[LOSS_COUNT]; /* from batch_count */
    size_t cells[COURSE_COUNT][CELL_COUNT];
    double flops;
};

/* Adds up all but the counts across the ranks. */
bool tally_add_ranks(struct tally *tally, const struct ranks *ranks, struct error *error);

/* A term before its factor. */
double tally_loss(const struct tally *tally, enum pass loss);

/* What a term's sum is multiplied by in the total loss. */
double tally_scale(const struct tally *tally, const struct settings *settings, enum pass loss);

double tally_total(const struct tally *tally, const struct settings *settings);

/* The first term, in the order of running, that is not finite; or PASS_ORIGINAL if none is. */
enum pass tally_first_non_finite(const struct tally *tally);

/* A new object with the log's `loss`, `losses` and `courses`. */
json_t *tally_to_json(const struct tally *tally, const struct settings *settings);
