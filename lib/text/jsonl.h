/* JSON Lines: one object a line. */
#pragma once

#include "base/buffer.h"

/* Whether a file's name or its first line says that it is JSON. */
bool jsonl_is_likely(const char *path, const char *first_line);

/* Sets `text` to the string in `field` of the object on `line`. Where no field has just that name,
 * one that differs in case will do. The error does not say which line it was. */
bool jsonl_read_text(const char *line, size_t size, const char *field, struct buffer *text,
                     struct error *error);
