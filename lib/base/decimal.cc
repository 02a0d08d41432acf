#include "base/decimal.h"

#include <charconv>

void buffer_add_decimal(struct buffer *buffer, double number) {
    char text[32];
    char *end = std::to_chars(text, text + sizeof text, number, std::chars_format::general, 7).ptr;
    buffer_add(buffer, text, static_cast<size_t>(end - text));
}
