/* A lesson is one sequence with what every pass makes of it: token arrays in, token arrays out.
 *
 * lesson_begin corrupts the sequence for the generator. Its samples then give the discriminator's
 * inputs, and the discriminator's verdicts fill the notebook and give the self-correction inputs.
 */
#pragma once

#include "base/arena.h"
#include "course/pass.h"
#include "course/sequences.h"

/* What all the lessons of a run share. */
struct syllabus {
    const struct vocabulary *vocabulary;
    unsigned losses;
    double pick_rate;
    size_t seq_len;
    size_t positions; /* rows of the position table: no input may be longer */
    bool picks_whole_words;
};

/* One pass's view of the sequence. With a `count` of 0, the pass skips the sequence. */
struct exercise {
    uint32_t *input;     /* [length] */
    uint32_t *positions; /* [count], rising: where it is scored or sampled */
    uint32_t *targets; /* [count]: ids for the generator, 1 (original) or 0 for the discriminator */
    size_t length, count;
};

/* The notebook's cells: the paper's pos1 to pos4. */
enum cell {
    CELL_ACCEPTED, /* original, and not flagged */
    CELL_MISSED,   /* replaced, and not flagged */
    CELL_ACCUSED,  /* original, and flagged */
    CELL_CAUGHT,   /* replaced, and flagged */
};
enum { CELL_COUNT = 4 };
extern const char *const cell_names[CELL_COUNT];

struct lesson {
    size_t index; /* in the step's whole batch */
    uint64_t key;
    const struct sequence *sequence;
    struct exercise passes[PASS_COUNT + 1]; /* the original too */
    float *logits[COURSE_COUNT];            /* each detector's, at every position */
};

/* The most tokens, and the most scored positions, that a sequence can have in `pass`. */
size_t syllabus_longest(const struct syllabus *syllabus, enum pass pass);
size_t syllabus_most_scored(const struct syllabus *syllabus, enum pass pass);

/* `count` lessons, with all their arrays, in one block for free(). */
struct lesson *lessons_new(const struct syllabus *syllabus, size_t count);

/* Makes the mlm, slm and fill inputs, as far as they run, of sequence `i` in the batch. */
void lesson_begin(struct lesson *lesson, const struct syllabus *syllabus, const struct batch *batch,
                  size_t i);

/* Takes a sample for each position of mlm, slm or fill, and makes its detector's input. */
void lesson_take_samples(struct lesson *lesson, enum pass pass, const uint32_t *samples);

/* Takes a logit for each position of rtd, std or itd, and makes the inputs that correct it. */
void lesson_take_verdicts(struct lesson *lesson, const struct syllabus *syllabus, enum pass pass,
                          const float *logits);

enum cell lesson_cell(const struct lesson *lesson, enum course course, size_t position);

/* Adds to `counts` what each of the five base losses is divided by. These do not depend on any
 * network, so the whole batch's are known before its first pass. */
void batch_count(const struct batch *batch, const struct syllabus *syllabus,
                 size_t counts[LOSS_COUNT]);

/* The keys of a pass's random draws, to be taken further by position. */
enum draw { DRAW_PICKS, DRAW_SAMPLES, DRAW_DROPOUT };
uint64_t lesson_key(const struct lesson *lesson, enum pass pass, enum draw draw);
