/* JSON as our programs write it, over Jansson. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/output.h"

/* Writes `value` on one line, with numbers to nine significant digits, and releases it. */
void json_write_line(struct output *output, json_t *value);

/* The same, with numbers that read back exactly. */
void json_write_exact(struct output *output, json_t *value);

/* A number, or null if it is not finite. */
json_t *json_figure(double number);

json_t *json_size(size_t size);
json_t *json_ids(const uint32_t *ids, size_t count);
