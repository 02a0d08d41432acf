/* JSON Lines: one object a line. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

/* Whether a file's name or its first line says that it is JSON. */
bool jsonl_is_likely(const char *path, const char *first_line);

/* Errors here do not say which line it was. The caller releases the object. */
json_t *jsonl_read_object(const char *line, size_t size, struct error *error);

/* Where no member has just that name, the only one that differs in case will do. */
const json_t *jsonl_member(json_t *object, const char *name);

/* Sets `text` to the string in `field` of the object on `line`. */
bool jsonl_read_text(const char *line, size_t size, const char *field, struct buffer *text,
                     struct error *error);
