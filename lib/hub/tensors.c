#include "hub/tensors.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/path.h"
#include "hub/folder.h"

/* The caller frees it. */
static char *plain_name(const char *name, const char *family) {
    if (starts_with(name, family) && name[strlen(family)] == '.')
        name += strlen(family) + 1;
    const char *end = ends_with(name, ".gamma")  ? ".weight"
                      : ends_with(name, ".beta") ? ".bias"
                                                 : NULL;
    return end ? string_new("%.*s%s", (int)(strrchr(name, '.') - name), name, end)
               : string_new("%s", name);
}

bool tensors_open(struct tensors *tensors, const char *folder, const char *family,
                  struct error *error) {
    *tensors = (struct tensors){
        string_new("%s/" WEIGHTS_FILE, folder), {.descriptor = -1}, 0, json_object()};
    if (!folder_has(folder, WEIGHTS_FILE))
        return fail(error,
                    "%s: has no " WEIGHTS_FILE
                    "; save_pretrained in transformers writes one from other forms",
                    folder);
    struct input *input = input_open(tensors->path, error);
    struct buffer bytes = {0};
    json_t *header = input && input_expect(input, KIND_CHECKPOINT, error) &&
                             seekable_open(&tensors->file, input, error)
                         ? safetensors_read_header(&tensors->file, &bytes, error)
                         : NULL,
           *entry;
    const char *name;
    json_object_foreach (header, name, entry) {
        char *plain = plain_name(name, family);
        if (strcmp(name, "__metadata__") != 0)
            json_object_set(tensors->entries, plain, entry);
        free(plain);
    }
    tensors->unread = json_copy(tensors->entries);
    tensors->start = bytes.size;
    bool ok = header;
    json_decref(header);
    buffer_free(&bytes);
    input_close(input);
    return ok;
}

void tensors_close(struct tensors *tensors) {
    if (tensors->path)
        seekable_close(&tensors->file);
    json_decref(tensors->entries);
    json_decref(tensors->unread);
    free(tensors->path);
}

size_t tensors_rows(const struct tensors *tensors, const char *layer) {
    char *name = string_new("%s.weight", layer);
    const json_t *shape = json_object_get(json_object_get(tensors->entries, name), "shape");
    free(name);
    return (size_t)json_integer_value(json_array_get(shape, 0));
}

static size_t item_size(const json_t *entry) {
    return json_says(entry, "dtype", "F32")                                        ? 4
           : json_says(entry, "dtype", "F16") || json_says(entry, "dtype", "BF16") ? 2
                                                                                   : 0;
}

bool tensors_check(struct tensors *tensors, const char *name, const struct stored_tensor *wanted,
                   struct error *error) {
    json_t *entry = json_object_get(tensors->entries, name);
    struct stored_tensor found;
    if (!entry)
        return fail(error, "%s: has no tensor %s", tensors->path, name);
    if (!item_size(entry))
        return fail(error,
                    "%s: cannot represent tensor %s exactly: it is %.20s, not F32, F16 or BF16",
                    tensors->path, name, json_text(entry, "dtype", "untyped"));
    if (!safetensors_parse_entry(entry, item_size(entry), &found) ||
        !stored_tensor_same_shape(&found, wanted))
        return fail(error, "%s: tensor %s is not of the shape %s that " CONFIG_FILE " calls for",
                    tensors->path, name, stored_tensor_shape(wanted).text);
    json_object_del(tensors->unread, name);
    return tensors->start + found.offset + stored_tensor_count(&found) * item_size(entry) <=
               tensors->file.size ||
           fail(error, "%s: is cut short, in tensor %s", tensors->path, name);
}

static float from_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31  ? INFINITY
                 : exponent == 0 ? ldexpf((float)fraction, -24)
                                 : ldexpf((float)(1024 + fraction), exponent - 25);
    return half >> 15 ? -size : size;
}

bool tensors_read(const struct tensors *tensors, const char *name, float *values,
                  struct error *error) {
    json_t *entry = json_object_get(tensors->entries, name);
    struct stored_tensor tensor;
    safetensors_parse_entry(entry, item_size(entry), &tensor);
    size_t count = stored_tensor_count(&tensor);
    if (!seekable_read(&tensors->file, tensors->start + tensor.offset, values,
                       count * item_size(entry), error))
        return false;
    float (*widen)(uint16_t) = item_size(entry) == 4              ? NULL
                               : json_says(entry, "dtype", "F16") ? from_half
                                                                  : from_bf16;
    for (size_t i = count; i-- > 0;) { /* backwards, so that halves can widen in place */
        values[i] = widen ? widen(read_u16((char *)values + 2 * i)) : values[i];
        if (!isfinite(values[i]))
            return fail(error, "%s: tensor %s has values that are not finite", tensors->path, name);
    }
    return true;
}
