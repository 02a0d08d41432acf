#include "base/json.h"

#include <math.h>

static int write_part(const char *text, size_t size, void *output) {
    output_write(output, text, size);
    return 0;
}

static void write_with(struct output *output, json_t *value, size_t flags) {
    json_dump_callback(value, write_part, output, JSON_COMPACT | flags);
    output_write(output, "\n", 1);
    json_decref(value);
}

void json_write_line(struct output *output, json_t *value) {
    write_with(output, value, JSON_REAL_PRECISION(9));
}

void json_write_exact(struct output *output, json_t *value) {
    write_with(output, value, 0);
}

json_t *json_figure(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_size(size_t size) {
    return json_integer((json_int_t)size);
}

json_t *json_ids(const uint32_t *ids, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(ids[i]));
    return array;
}
