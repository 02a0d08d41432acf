#include "course/picks.h"

#include <stdlib.h>

#include "base/random.h"

enum { LONGEST_WHOLE_WORD = 8 }; /* for scripts without spaces */

static bool is_word(const struct syllabus *syllabus, const struct sequence *sequence, size_t i) {
    return vocabulary_is_word(syllabus->vocabulary, sequence->tokens[i]);
}

size_t count_words(const struct syllabus *syllabus, const struct sequence *sequence) {
    size_t words = 0;
    for (size_t i = 0; i < sequence->length; i++)
        words += is_word(syllabus, sequence, i);
    return words;
}

size_t pick_count(const struct syllabus *syllabus, size_t words, size_t least) {
    return words < least ? 0 : size_max(least, (size_t)(syllabus->pick_rate * (double)words + 0.5));
}

bool is_taken(uint64_t key, size_t place, size_t wanted, size_t left) {
    return random_below(random_at(key, place), left) < wanted;
}

/* A sequence starts and ends with a special token, so neither this nor its callers run off it. */
static bool goes_on(const struct syllabus *syllabus, const struct sequence *sequence, size_t i) {
    return is_word(syllabus, sequence, i) && is_word(syllabus, sequence, i - 1) &&
           vocabulary_continues(syllabus->vocabulary, sequence->tokens[i]);
}

/* The pieces of the written word that starts at `first`, or 0 if none does. */
static size_t whole_word_at(const struct syllabus *syllabus, const struct sequence *sequence,
                            size_t first) {
    size_t before = 0, size = 1;
    while (goes_on(syllabus, sequence, first - before))
        before++;
    if (!is_word(syllabus, sequence, first) || before % LONGEST_WHOLE_WORD != 0)
        return 0;
    while (size < LONGEST_WHOLE_WORD && goes_on(syllabus, sequence, first + size))
        size++;
    return size;
}

static int rising(const void *a, const void *b) {
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

/* Written words in a random order, each if it still fits. */
static size_t pick_whole_words(const struct syllabus *syllabus, const struct sequence *sequence,
                               size_t wanted, uint64_t key, uint32_t *positions) {
    size_t count = 0;
    for (size_t i = 0; i < sequence->length && count < wanted; i++) {
        size_t first = random_permute(key, i, sequence->length),
               size = whole_word_at(syllabus, sequence, first);
        if (count + size > wanted)
            continue;
        for (size_t piece = 0; positions && piece < size; piece++)
            positions[count + piece] = (uint32_t)(first + piece);
        count += size;
    }
    if (positions)
        qsort(positions, count, sizeof *positions, rising);
    return count;
}

size_t pick_positions(const struct syllabus *syllabus, const struct sequence *sequence,
                      enum pass pass, uint64_t key, uint32_t *positions) {
    size_t words = count_words(syllabus, sequence), least = pass == PASS_SLM ? 2 : 1,
           wanted = pick_count(syllabus, words, least);
    if (syllabus->picks_whole_words) {
        size_t count = pick_whole_words(syllabus, sequence, wanted, key, positions);
        return count < least ? 0 : count;
    }
    for (size_t i = 0, count = 0; positions && count < wanted; i++)
        if (is_word(syllabus, sequence, i) && is_taken(key, i, wanted - count, words--))
            positions[count++] = (uint32_t)i;
    return wanted;
}
