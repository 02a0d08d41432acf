/* The one description of attention: which of its sequence's keys a query may see, and what is added
 * to its score. Kernels learn both from the functions here. A distance is the key's position less
 * the query's. */
#pragma once

#include "device/bucket.h"

enum key_visibility { VISIBLE_ALL };

enum score_bias {
    BIAS_NONE,
    BIAS_BY_DISTANCE, /* learned for each head, with a row of the table for each of T5's buckets */
};

/* It holds no pointers, so memory can be planned from it. Zeroed, it is ordinary attention. */
struct attention_pattern {
    enum key_visibility visibility;
    enum score_bias bias;
};

/* No bias table has more rows, and no bias changes with the distance beyond its reach. */
enum { MOST_BIAS_ROWS = BUCKETS, BIAS_REACH = FAR_DISTANCE };

/* A query must see at least one key. */
ON_ANY_DEVICE bool pattern_sees(struct attention_pattern pattern, int distance) {
    (void)distance;
    return pattern.visibility == VISIBLE_ALL;
}

ON_ANY_DEVICE bool pattern_has_bias(struct attention_pattern pattern) {
    return pattern.bias != BIAS_NONE;
}

ON_ANY_DEVICE bool pattern_uses_positions(struct attention_pattern pattern) {
    return pattern.visibility != VISIBLE_ALL || pattern_has_bias(pattern);
}

ON_ANY_DEVICE size_t pattern_bias_rows(struct attention_pattern pattern) {
    return pattern.bias == BIAS_BY_DISTANCE ? (size_t)BUCKETS : 0;
}

/* The row of the bias table that a distance uses, and the distances that use a row. */
ON_ANY_DEVICE size_t pattern_bias_row(struct attention_pattern pattern, int distance) {
    return pattern.bias == BIAS_BY_DISTANCE ? (size_t)bucket_of(distance) : 0;
}

ON_ANY_DEVICE struct distances pattern_bias_distances(struct attention_pattern pattern, int row) {
    struct distances none = {0, -1};
    return pattern.bias == BIAS_BY_DISTANCE ? bucket_distances(row) : none;
}
