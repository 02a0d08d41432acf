/* Hiding keys from a query, by giving them a score of −∞. */
#pragma once

#include "device/cpu/kernels/attention_head.h"

/* Floats in rising order, from −∞ at 0x007fffff to +∞ at 0xff800000, with NaNs on both sides. */
INLINE float float_of_rank(uint32_t rank) {
    uint32_t pattern = rank >> 31 ? rank & 0x7fffffff : ~rank;
    float value;
    memcpy(&value, &pattern, sizeof value);
    return value;
}

INLINE size_t count_below(const float *scores, size_t count, float bound) {
    vector below = {0};
    for (size_t i = 0; i < count; i += LANES)
        below += choose(fill_tail(load(scores + i, count - i), count - i, INFINITY) < bound,
                        splat(1), splat(0));
    return (size_t)lane_sum(below);
}

/* What all the view's top keys precede, and no other does. Its score is found a bit at a time, by
 * counting, which unlike a heap has no branch that depends on a score. */
static struct scored_key top_cutoff(struct query_view view, const float *scores) {
    size_t count = (size_t)(view.reach.end - view.reach.first), top = (size_t)view.top;
    size_t reached = count;
    uint32_t rank = 0;
    for (uint32_t bit = 1u << 31; bit && reached > top; bit >>= 1) {
        size_t now =
            count - count_below(scores + view.reach.first, count, float_of_rank(rank | bit));
        if (now >= top) {
            rank |= bit;
            reached = now;
        }
    }
    /* Any that are too many are tied at that score, and the last of those go. */
    struct scored_key cutoff = {float_of_rank(rank), view.reach.end};
    while (reached > top && cutoff.key > view.reach.first)
        reached -= scores[--cutoff.key] == cutoff.score;
    return cutoff;
}

INLINE mask lanes_in(struct key_span span, mask keys) {
    return (keys >= span.first) & (keys < span.end);
}

/* A query's view of the head's keys, counted from the first that it has not skipped. */
INLINE struct query_view head_view(const struct attention *attention, const struct head *head,
                                   size_t query) {
    struct query_view view = attention_view(attention, head->sequence, query);
    struct key_span *const spans[] = {&view.reach, &view.lead, &view.near};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        *spans[i] = (struct key_span){spans[i]->first - (int)head->skipped,
                                      spans[i]->end - (int)head->skipped};
    return view;
}

/* Adds the bias to a query's scores, since it counts in the choice, and hides what it may not see.
 */
static void mask_scores(const struct attention *attention, const struct head *head, size_t query,
                        float *scores) {
    const float *bias = by_key(attention, head, query, head->bias);
    for (size_t i = 0; bias && i < head->keys; i += LANES)
        store(scores + i, LANES, biased_scores(scores, bias, i));
    struct query_view view = head_view(attention, head, query);
    struct scored_key cutoff = view.top ? top_cutoff(view, scores) : (struct scored_key){INFINITY};
    for (size_t i = 0; i < head->keys; i += LANES) {
        vector score = load(scores + i, LANES);
        mask keys = (mask)lane_numbers() + (int32_t)i;
        mask precedes = (score > cutoff.score) | ((score == cutoff.score) & (keys < cutoff.key));
        mask seen = lanes_in(view.lead, keys) | lanes_in(view.near, keys) |
                    (lanes_in(view.reach, keys) & precedes);
        store(scores + i, LANES, choose(seen, score, splat(-INFINITY)));
    }
}
