/* Which words of a sequence a course corrupts. */
#pragma once

#include "course/lesson.h"

size_t count_words(const struct syllabus *syllabus, const struct sequence *sequence);

/* How many of `words` a course picks, if it needs at least `least`. */
size_t pick_count(const struct syllabus *syllabus, size_t words, size_t least);

/* Selection sampling: taking each candidate with chance wanted / left makes every subset equally
 * likely, and gives it in rising order. */
bool is_taken(uint64_t key, size_t place, size_t wanted, size_t left);

/* Returns how many positions mlm or slm picks and, unless `positions` is NULL, lists them, rising.
 */
size_t pick_positions(const struct syllabus *syllabus, const struct sequence *sequence,
                      enum pass pass, uint64_t key, uint32_t *positions);
