/* Questions about UTF-8 text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix) {
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

/* Where to cut text that is longer than `limit` bytes: after a space if there is one, and else
 * between characters. */
size_t text_cut(const char *text, size_t size, size_t limit);

/* Whether the text holds only white space. */
bool text_is_blank(const char *text, size_t size);

/* The bytes before the first character above U+10FFFF, in text that is otherwise valid. */
size_t utf8_within_unicode(const char *text, size_t size);
