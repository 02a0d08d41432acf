/* The names of a task's classes or tags. Names that differ only in case or outer spaces are one. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

enum { MAX_LABELS = 65536 };

/* Zeroed, it is empty and open. */
struct labels {
    char **names;
    size_t count, capacity;
    bool is_closed;            /* it takes no new names */
    json_t *numbers, *written; /* by folded name; and names by how field_write changes them */
    char *variant;             /* the first other spelling that was met, for a notice */
    size_t variant_of;
    const char *first; /* the name that was met first, */
    size_t first_uses; /* and how often */
    size_t uses;       /* of all the names */
    unsigned marks;    /* those that have parted lists of them, as field_labels_read notes */
};

void labels_free(struct labels *labels);

/* A label's number, which is new if the name is. A name is also known as field_write leaves it. The
 * error does not say where the name was. */
bool labels_find(struct labels *labels, const char *name, uint32_t *number, struct error *error);

bool labels_has(const struct labels *labels, const char *name);

/* Adds `names`, which end with NULL, and closes the labels if there were any. */
void labels_fix(struct labels *labels, const char *const *names);

/* Puts the names in order, with numbers by value, so that the order of rows does not matter.
 * Returns each old number's new one, for the caller to free. */
uint32_t *labels_sort(struct labels *labels);

/* Warns if two spellings were taken for one label. */
void labels_tell_of_variant(const struct labels *labels, tell_fn *warn);
