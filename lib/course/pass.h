/* The ten passes of a step and the nine losses that they give. mcl(7) describes each. */
#pragma once

#include "base/error.h"

/* The first LOSS_COUNT are also the losses. Random draws depend on the values: do not renumber. */
enum pass {
    PASS_MLM,
    PASS_RTD,
    PASS_SLM,
    PASS_STD,
    PASS_ITD,
    PASS_RE_MLM,
    PASS_RE_RTD,
    PASS_RE_SLM,
    PASS_RE_STD,
    PASS_FILL,
    PASS_ORIGINAL, /* the sequence as it was read, which no network sees */
};
enum { LOSS_COUNT = PASS_FILL, PASS_COUNT = PASS_ORIGINAL, ALL_LOSSES = (1 << LOSS_COUNT) - 1 };

/* The self-supervision courses. Each has its own detection head. */
enum course { COURSE_CLOZE, COURSE_SWAP, COURSE_INSERTION };
enum { COURSE_COUNT = 3 };

struct pass_facts {
    enum course course;
    bool is_detection;    /* run by the discriminator, and else by the generator */
    enum pass source;     /* whose results its input is made from */
    enum pass counted_as; /* whose scored positions its loss is divided by */
};

extern const struct pass_facts pass_facts[PASS_COUNT];
extern const enum pass pass_order[PASS_COUNT]; /* each pass comes well after its source */
extern const enum pass course_detector[COURSE_COUNT];
extern const char *const loss_names[LOSS_COUNT + 1]; /* ends with NULL */

const char *pass_name(enum pass pass);

/* `losses` has a bit for each chosen loss. */
bool pass_runs(unsigned losses, enum pass pass);

/* Whether the generator's samples in `pass` feed a pass that runs. */
bool pass_samples(unsigned losses, enum pass pass);

/* Fails unless each loss has those that it needs. */
bool losses_check(unsigned losses, struct error *error);
