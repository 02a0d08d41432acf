/* Entities in sequences of tags, as conlleval finds them: from B-, I-, E- and S- (or L- and U-) and
 * O. An I- that follows nothing of its type opens an entity. Any other tag is an entity of one
 * word. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct entity {
    size_t start, end;
    const char *type; /* points into its first tag */
};

/* Finds the first entity that starts at or after `entity->end`; start that at 0. */
bool entity_next(const char *const *tags, size_t count, struct entity *entity);
