/* Views of device memory. Only a back end may read through their pointers. */
#pragma once

#include "base/arena.h"

enum element { ELEMENT_F32, ELEMENT_BF16 };

/* A row-major matrix. In an operation's arguments, one with no columns is absent. */
struct tensor {
    void *data;
    size_t rows, columns;
    size_t stride; /* elements from one row to the next */
    enum element type;
};

static inline size_t element_size(enum element type) {
    return type == ELEMENT_F32 ? 4 : 2;
}

/* Pointer arithmetic that lets NULL through, since a counting arena hands out nothing else. */
static inline void *pointer_advance(const void *pointer, size_t bytes) {
    return pointer ? (char *)pointer + bytes : NULL;
}

static inline struct tensor tensor_take(struct arena *arena, size_t rows, size_t columns,
                                        enum element type) {
    void *data = arena_take(arena, rows * columns, element_size(type));
    struct tensor tensor = {
        .data = data, .rows = rows, .columns = columns, .stride = columns, .type = type};
    return tensor;
}

/* A tensor of another shape in the same memory. */
static inline struct tensor tensor_reuse(struct tensor room, size_t rows, size_t columns) {
    assert(rows * columns <= room.rows * room.columns);
    room.rows = rows;
    room.columns = room.stride = columns;
    return room;
}

static inline struct tensor tensor_rows(struct tensor tensor, size_t first, size_t count) {
    assert(first + count <= tensor.rows);
    tensor.data = pointer_advance(tensor.data, first * tensor.stride * element_size(tensor.type));
    tensor.rows = count;
    return tensor;
}

static inline struct tensor tensor_columns(struct tensor tensor, size_t first, size_t count) {
    assert(first + count <= tensor.columns);
    tensor.data = pointer_advance(tensor.data, first * element_size(tensor.type));
    tensor.columns = count;
    return tensor;
}
