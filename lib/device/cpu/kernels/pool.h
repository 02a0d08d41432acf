/* Means and maxima over groups of rows. Of equal maxima, the first takes the gradient. */
#pragma once

#include "device/cpu/kernels/vector.h"

INLINE size_t pool_members(const struct pool *pool, size_t group) {
    return (pool->starts[group + 1] - pool->starts[group]) * (pool->x.columns / pool->y.columns);
}

INLINE float *pool_member(const struct pool *pool, size_t group, size_t member) {
    size_t parts = pool->x.columns / pool->y.columns;
    return row_of(&pool->x, pool->starts[group] + member / parts) +
           member % parts * pool->y.columns;
}

static void pool_forward(const struct pool *pool, struct thread_work work) {
    size_t width = pool->y.columns;
    for (size_t group = work.first; group < work.last; group++) {
        size_t members = pool_members(pool, group);
        for (size_t i = 0; i < width; i += LANES) {
            vector total = load(pool_member(pool, group, 0) + i, width - i);
            for (size_t member = 1; member < members; member++) {
                vector next = load(pool_member(pool, group, member) + i, width - i);
                total = pool->takes_maximum ? maximum(total, next) : total + next;
            }
            store(row_of(&pool->y, group) + i, width - i,
                  pool->takes_maximum ? total : total / (float)members);
        }
    }
}

static void pool_backward(const struct pool *pool, const struct tensor *dy,
                          struct thread_work work) {
    size_t width = pool->y.columns;
    for (size_t group = work.first; group < work.last; group++) {
        size_t members = pool_members(pool, group);
        for (size_t i = 0; i < width; i += LANES) {
            vector y = load(row_of(&pool->y, group) + i, width - i),
                   left = load(row_of(dy, group) + i, width - i);
            for (size_t member = 0; member < members; member++) {
                float *x = pool_member(pool, group, member) + i;
                vector taken = pool->takes_maximum ? choose(load(x, width - i) == y, left, splat(0))
                                                   : left / (float)members;
                left -= pool->takes_maximum ? taken : splat(0);
                store(x, width - i, taken);
            }
        }
    }
}
