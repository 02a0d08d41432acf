/* Notices a run that is not learning, which would otherwise go on for days without a word. */
#pragma once

#include "pretrain/tally.h"

enum { WATCH_STEPS = 300 };

struct watch {
    double unigram_entropy; /* the caller's; the rest starts zeroed */
    size_t rounds, steps, flags, replaced;
    double mlm;
    bool told_of_flags, told_of_plateau;
};

/* Takes a step's tally. After each WATCH_STEPS steps past the warm-up, it may return true with a
 * `warning`; it gives each kind once. */
bool watch_step(struct watch *watch, const struct settings *settings, size_t step,
                const struct tally *tally, struct error *warning);
