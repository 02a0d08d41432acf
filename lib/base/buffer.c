#include "base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"

char *buffer_extend(struct buffer *buffer, size_t size) {
    buffer->data = memory_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size) {
    char *room = buffer_extend(buffer, size);
    if (size)
        memcpy(room, data, size);
}

void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_u32(struct buffer *buffer, uint32_t value) {
    buffer_add(buffer, &value, sizeof value);
}

void buffer_add_u64(struct buffer *buffer, uint64_t value) {
    buffer_add(buffer, &value, sizeof value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_extend(buffer, size), size + 1, format, arguments);
    va_end(arguments);
}

void buffer_add_escaped(struct buffer *buffer, const char *text, size_t size) {
    const unsigned char *bytes = (const unsigned char *)text;
    buffer_extend(buffer, 0);
    for (size_t i = 0, width; i < size; i += width) {
        utf8proc_int32_t code;
        utf8proc_ssize_t read = utf8proc_iterate(bytes + i, (utf8proc_ssize_t)(size - i), &code);
        width = read > 0 ? (size_t)read : 1;
        /* Outside a character, a byte from 0x80 to 0x9f is a C1 control to some terminals. */
        code = read > 0 ? code : bytes[i];
        if (code == '\n' || code == '\t')
            buffer_add_text(buffer, code == '\n' ? "\\n" : "\\t");
        else if (code < ' ' || (code >= 0x7f && code < 0xa0))
            buffer_printf(buffer, width > 1 ? "\\u%04x" : "\\x%02x", (unsigned)code);
        else
            buffer_add(buffer, text + i, width);
    }
}

bool buffer_equals(const struct buffer *a, const struct buffer *b) {
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

void buffer_cut(struct buffer *buffer, size_t size) {
    assert(size <= buffer->size);
    buffer->size = size;
    buffer_extend(buffer, 0);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

uint32_t *id_list_extend(struct id_list *list, size_t count) {
    list->ids = memory_grow(list->ids, &list->capacity, list->count + count, sizeof *list->ids);
    list->count += count;
    return list->ids + list->count - count;
}

void id_list_free(struct id_list *list) {
    free(list->ids);
    *list = (struct id_list){0};
}
