/* Numbers as people read them. The results are values, to be used as `units_bytes(n).text`. */
#pragma once

#include <stddef.h>

struct phrase {
    char text[64];
};

struct phrase units_count(size_t count);                /* 1,234,567 */
struct phrase units_of(size_t count, const char *noun); /* 1 step; 1,500 steps */
struct phrase units_bytes(size_t bytes);                /* 1.5 GiB */
struct phrase units_metric(double amount);              /* 12.3 k, to be followed by a unit */
struct phrase units_duration(double seconds);           /* 2m05s */
