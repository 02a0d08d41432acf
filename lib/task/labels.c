#include "task/labels.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "text/record.h"

void labels_free(struct labels *labels) {
    for (size_t i = 0; i < labels->count; i++)
        free(labels->names[i]);
    free(labels->names);
    free(labels->variant);
    json_decref(labels->numbers);
    json_decref(labels->written);
    *labels = (struct labels){0};
}

/* Without outer spaces, and with control characters as spaces, so that a name fits in any file. */
static char *tidy(const char *name) {
    char *copy = string_new("%s", name), *start = copy, *end = copy + strlen(copy);
    for (char *at = copy; at < end; at++)
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    while (*start == ' ' || strncmp(start, "\u00a0", 2) == 0)
        start += *start == ' ' ? 1 : 2;
    while (end > start &&
           (end[-1] == ' ' || (end - start > 1 && strncmp(end - 2, "\u00a0", 2) == 0)))
        end -= end[-1] == ' ' ? 1 : 2;
    *end = '\0';
    return memmove(copy, start, (size_t)(end - start) + 1);
}

/* Whole numbers come back from spreadsheets and data frames as "1.0". */
static char *fold(const char *name) {
    size_t digits = strspn(name, "-0123456789");
    if (digits > 0 && strcmp(name + digits, ".0") == 0)
        return string_new("%.*s", (int)digits, name);
    utf8proc_uint8_t *folded = NULL;
    utf8proc_map((const utf8proc_uint8_t *)name, 0, &folded,
                 UTF8PROC_NULLTERM | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
    return folded ? (char *)folded : string_new("%s", name);
}

static bool refuse(const struct labels *labels, const char *name, struct error *error) {
    if (!*name)
        return fail(error, "the label is missing");
    if (!labels->is_closed)
        return fail(error, "there are more than %d labels; is --label the right column?",
                    MAX_LABELS);
    struct buffer known = {0};
    for (size_t i = 0; i < size_min(labels->count, 8); i++)
        buffer_printf(&known, "%s%.40s", i ? ", " : "", labels->names[i]);
    error_set(error, "the label '%.60s' is not among those of the task or its training: %s%s", name,
              known.data, labels->count > 8 ? ", ..." : "");
    buffer_free(&known);
    return false;
}

bool labels_has(const struct labels *labels, const char *name) {
    char *tidied = tidy(name), *key = fold(tidied);
    bool has = json_object_get(labels->numbers, key);
    free(tidied);
    free(key);
    return has;
}

/* Notes what the name becomes in a TSV or CSV file of ours, if that is something else. */
static void add_written_forms(struct labels *labels, const char *name) {
    struct buffer forms[2] = {0};
    field_write(&forms[0], name, '\t');
    buffer_printf(&forms[1], "%s%s", field_is_formula(name) ? "'" : "", name);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(forms[i].data, name) != 0) {
            labels->written = labels->written ? labels->written : json_object();
            json_object_set_new(labels->written, forms[i].data, json_string(name));
        }
        buffer_free(&forms[i]);
    }
}

bool labels_find(struct labels *labels, const char *name, uint32_t *number, struct error *error) {
    const char *original = json_text(labels->written, name, NULL);
    if (original && !labels_has(labels, name))
        name = original;
    char *tidied = tidy(name), *key = fold(tidied);
    labels->numbers = labels->numbers ? labels->numbers : json_object();
    const json_t *known = json_object_get(labels->numbers, key);
    bool ok = known || (*tidied && !labels->is_closed && labels->count < MAX_LABELS) ||
              refuse(labels, tidied, error);
    *number = (uint32_t)(known ? (size_t)json_integer_value(known) : labels->count);
    if (ok && !known) {
        labels->names =
            memory_grow(labels->names, &labels->capacity, labels->count + 1, sizeof *labels->names);
        labels->names[labels->count] = string_new("%s", tidied);
        json_object_set_new(labels->numbers, key, json_size(labels->count++));
        labels->first = labels->first ? labels->first : labels->names[0];
        add_written_forms(labels, tidied);
    }
    labels->uses += ok;
    labels->first_uses += ok && labels->names[*number] == labels->first;
    if (known && !labels->variant && strcmp(name, labels->names[*number]) != 0) {
        labels->variant = string_new("%s", name);
        labels->variant_of = *number;
    }
    free(tidied);
    free(key);
    return ok;
}

void labels_fix(struct labels *labels, const char *const *names) {
    struct error ignored;
    uint32_t number;
    for (; *names; names++)
        labels_find(labels, *names, &number, &ignored);
    labels->is_closed = labels->count > 0;
}

static int by_name(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

uint32_t *labels_sort(struct labels *labels) {
    uint32_t *renumbered = memory_new(labels->count, sizeof *renumbered);
    if (labels->count > 0)
        qsort(labels->names, labels->count, sizeof *labels->names, by_name);
    for (uint32_t i = 0; i < labels->count; i++) {
        char *key = fold(labels->names[i]);
        json_t *number = json_object_get(labels->numbers, key);
        renumbered[json_integer_value(number)] = i;
        json_integer_set(number, i);
        free(key);
    }
    labels->variant_of = labels->variant ? renumbered[labels->variant_of] : 0;
    return renumbered;
}

void labels_tell_of_variant(const struct labels *labels, tell_fn *warn) {
    if (labels->variant)
        warn("took the labels '%s' and '%s' for one", labels->variant,
             labels->names[labels->variant_of]);
}
