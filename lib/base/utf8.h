/* Questions about UTF-8 text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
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

/* The bytes of the text's first character, whose code point goes to `code`. The text is not empty,
 * and a byte that starts no character is U+FFFD. */
size_t utf8_next(const char *text, size_t size, int32_t *code);

/* The bytes of its first grapheme, such as a letter with its accents, but of at most `most`
 * characters. */
size_t utf8_grapheme(const char *text, size_t size, size_t most);

/* A copy with each character in lower case, for the caller to free. */
char *utf8_lower(const char *text);

/* Unicode's White_Space, which is also a regular expression's \s. */
bool code_is_space(int32_t code);

/* Whether the text holds only white space. */
bool text_is_blank(const char *text, size_t size);

/* The bytes before the first character above U+10FFFF, in text that is otherwise valid. */
size_t utf8_within_unicode(const char *text, size_t size);
