/* A float32 matrix in NumPy's format, written a row at a time.
 *
 * Its header has the count of rows, which is known only at the end, and the output may be a pipe or
 * gzipped. So the rows wait in a temporary file. */
#pragma once

#include <stdio.h>

#include "base/output.h"

struct npy {
    FILE *rows;
    size_t count, width;
};

bool npy_open(struct npy *npy, size_t width, struct error *error);
void npy_add(struct npy *npy, const double *row);

/* Fails if a row could not be kept. */
bool npy_check(const struct npy *npy, struct error *error);

/* Writes the whole file, and releases the matrix. */
bool npy_close(struct npy *npy, struct output *output, struct error *error);
