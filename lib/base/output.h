/* Buffered output to standard output (NULL or "-") or a path, gzipped if that ends in ".gz".
 *
 * A regular file is replaced only by output_commit, so after any failure it is whole and old, or
 * absent. Devices and FIFOs are written directly. Writes do not report failure: the first one is
 * kept for output_check, output_flush and output_commit. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum output_mode {
    OUTPUT_TEXT,
    OUTPUT_BINARY,  /* refused by a terminal */
    OUTPUT_JOURNAL, /* text that is appended in place, for others to watch */
};

struct output;

/* `path` must outlive the output. */
struct output *output_open(const char *path, enum output_mode mode, struct error *error);

void output_write(struct output *output, const void *data, size_t size);
void output_printf(struct output *output, const char *format, ...) PRINTF_LIKE(2);

bool output_check(const struct output *output, struct error *error);
bool output_flush(struct output *output, struct error *error);

/* Each of these releases the output, and accepts NULL. */
bool output_commit(struct output *output, struct error *error);
void output_abandon(struct output *output);

int output_descriptor(const struct output *output);

bool output_is_standard(const char *path);

/* Whether writing to `path` would destroy the file at `other`, an input or another output. Either
 * may be NULL. */
bool output_would_replace(const char *path, const char *other);
