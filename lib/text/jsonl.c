#include "text/jsonl.h"

#include <jansson.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"

bool jsonl_is_likely(const char *path, const char *first_line) {
    if (path_has_extension(path, ".jsonl") || path_has_extension(path, ".ndjson") ||
        path_has_extension(path, ".json"))
        return true;
    const char *at = first_line + strspn(first_line, " \t[");
    if (*at != '{')
        return false;
    at += 1 + strspn(at + 1, " \t");
    return *at == '"';
}

json_t *jsonl_read_object(const char *line, size_t size, struct error *error) {
    json_error_t problem;
    json_t *object = json_loadb(line, size, JSON_ALLOW_NUL, &problem);
    if (!object && json_error_code(&problem) == json_error_numeric_overflow) /* a long id, say */
        object = json_loadb(line, size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &problem);
    if (json_is_object(object))
        return object;
    error_set(error, "expected one JSON object on the line (%s)",
              object ? "found an array; jq -c '.[]' converts one" : problem.text);
    json_decref(object);
    return NULL;
}

const json_t *jsonl_member(json_t *object, const char *name) {
    json_t *value = json_object_get(object, name), *found = NULL;
    if (value)
        return value;
    const char *key;
    size_t matches = 0;
    json_object_foreach (object, key, value) {
        if (strcasecmp(key, name) == 0) {
            found = value;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

static bool refuse_field(json_t *object, const char *field, struct error *error) {
    struct buffer names = {0};
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        buffer_printf(&names, "%s%s", names.size ? ", " : "", name);
    }
    error_set(error, "no field '%s' among {%.200s}; name the right one with --text", field,
              names.data ? names.data : "");
    buffer_free(&names);
    return false;
}

bool jsonl_read_text(const char *line, size_t size, const char *field, struct buffer *text,
                     struct error *error) {
    json_t *object = jsonl_read_object(line, size, error);
    const json_t *value = object ? jsonl_member(object, field) : NULL;
    bool ok = object && (value || refuse_field(object, field, error)) &&
              (json_is_string(value) || fail(error, "field '%s' is not text", field));
    buffer_cut(text, 0);
    if (ok)
        buffer_add(text, json_string_value(value), json_string_length(value));
    json_decref(object);
    return ok;
}
