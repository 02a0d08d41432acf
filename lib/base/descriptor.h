/* Bare file descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* $TMPDIR, or else /tmp. */
const char *temporary_folder(void);

/* A new file there that goes when it is closed, or -1 with errno set. */
int open_nameless_file(void);

/* Writes all of `data`, or returns false with errno set. */
bool write_fully(int descriptor, const void *data, size_t size);
