#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/memory.h"

static int write_part(const char *text, size_t size, void *output) {
    output_write(output, text, size);
    return 0;
}

void json_write_line(struct output *output, json_t *value) {
    json_dump_callback(value, write_part, output, JSON_COMPACT | JSON_REAL_PRECISION(9));
    output_write(output, "\n", 1);
    json_decref(value);
}

json_t *json_figure(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_size(size_t size) {
    return json_integer((json_int_t)size);
}

json_t *json_text(const char *text) {
    char *mended = string_new("%s", text);
    for (char *at = mended; *at;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &character);
        if (size < 0)
            *at = '?';
        at += size < 0 ? 1 : size;
    }
    json_t *string = json_string(mended);
    free(mended);
    return string;
}
