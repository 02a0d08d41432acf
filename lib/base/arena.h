/* A block of host or device memory that is handed out front to back and reset as a whole.
 *
 * A zeroed arena only counts: it returns NULL for everything, and `used` tells afterwards how large
 * a real one must be. So the code that lays memory out is also the code that sizes it. */
#pragma once

#include <assert.h>

#include "base/numbers.h"

enum { ARENA_ALIGNMENT = 256 }; /* what cuBLASLt assumes, and whole cache lines */

struct arena {
    char *base;
    size_t size, used;
};

static inline void *arena_take(struct arena *arena, size_t count, size_t item_size) {
    size_t start = arena->used;
    arena->used += round_up(count * item_size, ARENA_ALIGNMENT);
    assert(!arena->base || arena->used <= arena->size);
    return arena->base ? arena->base + start : NULL;
}
