#include "hub/base64.h"

#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(const void *data, size_t size, struct buffer *text) {
    const unsigned char *bytes = data;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? bytes[at + i] : 0u);
        for (size_t i = 0; i < 4; i++)
            buffer_add(text, at + i <= size ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
}

bool base64_decode(const char *text, struct buffer *data) {
    uint32_t bits = 0;
    for (unsigned held = 0; *text && *text != '='; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - digits);
        held += 6;
        if (held >= 8)
            *buffer_extend(data, 1) = (char)(bits >> (held -= 8));
    }
    return true;
}
