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

static const json_t *find_field(json_t *record, const char *field, struct error *error) {
    json_t *value = json_object_get(record, field);
    if (value)
        return value;
    struct buffer names = {0};
    const char *name;
    const json_t *found = NULL;
    size_t matches = 0;
    json_object_foreach (record, name, value) {
        buffer_printf(&names, "%s%s", names.size ? ", " : "", name);
        if (strcasecmp(name, field) == 0) {
            found = value;
            matches++;
        }
    }
    if (matches != 1)
        error_set(error, "no field '%s' among {%.200s}; name the right one with --text", field,
                  names.data ? names.data : "");
    buffer_free(&names);
    return matches == 1 ? found : NULL;
}

bool jsonl_read_text(const char *line, size_t size, const char *field, struct buffer *text,
                     struct error *error) {
    json_error_t problem;
    json_t *record = json_loadb(line, size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &problem);
    const json_t *value = NULL;
    if (json_is_object(record))
        value = find_field(record, field, error);
    else
        error_set(error,
                  "expected one JSON object on the line (%s); if this is not JSON Lines, convert "
                  "it or use --layout plain",
                  record ? "found an array" : problem.text);
    bool ok = value && (json_is_string(value) || fail(error, "field '%s' is not text", field));
    buffer_cut(text, 0);
    if (ok)
        buffer_add(text, json_string_value(value), json_string_length(value));
    json_decref(record);
    return ok;
}
