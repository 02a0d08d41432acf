#include "text/spm_edit.h"

#include <assert.h>
#include <string.h>

/* Field tags, and one value, from sentencepiece_model.proto. */
enum {
    MODEL_PIECE = 0x0a,
    MODEL_TRAINER_SPEC = 0x12,
    MODEL_NORMALIZER_SPEC = 0x1a,
    PIECE_TEXT = 0x0a,
    PIECE_TYPE = 0x18,
    TYPE_CONTROL = 3,
    NORMALIZER_DUMMY_PREFIX = 0x18,
    WIRE_TYPE_BYTES = 2,
};

static const char control_type[] = {PIECE_TYPE, TYPE_CONTROL};

struct field {
    size_t tag, start, body, end;
};

static bool read_varint(const struct buffer *model, size_t *at, size_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 35 && *at < model->size; shift += 7) {
        unsigned char byte = (unsigned char)model->data[(*at)++];
        *value |= (size_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Moves on to the field after `field`. All of a model's own fields are messages. */
static bool next_field(const struct buffer *model, struct field *field) {
    size_t at = field->end, tag, size;
    if (!read_varint(model, &at, &tag) || (tag & 7) != WIRE_TYPE_BYTES ||
        !read_varint(model, &at, &size) || size > model->size - at)
        return false;
    *field = (struct field){tag, field->end, at, at + size};
    return true;
}

static void add_field_head(struct buffer *message, char tag, size_t size) {
    buffer_add(message, &tag, 1);
    do {
        *buffer_extend(message, 1) = (char)((size & 0x7f) | (size >= 0x80 ? 0x80 : 0));
        size >>= 7;
    } while (size);
}

bool spm_edit_is_whole(const struct buffer *model) {
    bool has_trainer = false, has_normalizer = false;
    struct field field = {0};
    while (next_field(model, &field)) {
        has_trainer |= field.tag == MODEL_TRAINER_SPEC;
        has_normalizer |= field.tag == MODEL_NORMALIZER_SPEC;
    }
    return has_trainer && has_normalizer && field.end == model->size;
}

void spm_edit_add_control(struct buffer *model, const char *piece) {
    size_t size = strlen(piece);
    assert(size < 0x80);
    add_field_head(model, MODEL_PIECE, 2 + size + sizeof control_type);
    add_field_head(model, PIECE_TEXT, size);
    buffer_add(model, piece, size);
    buffer_add(model, control_type, sizeof control_type);
}

void spm_edit_make_control(struct buffer *model, uint32_t id) {
    struct field field = {0};
    for (size_t pieces = 0; pieces <= id && next_field(model, &field);)
        pieces += field.tag == MODEL_PIECE;
    struct buffer edited = {0};
    buffer_add(&edited, model->data, field.start);
    add_field_head(&edited, MODEL_PIECE, field.end - field.body + sizeof control_type);
    buffer_add(&edited, model->data + field.body, field.end - field.body);
    buffer_add(&edited, control_type, sizeof control_type);
    buffer_add(&edited, model->data + field.end, model->size - field.end);
    buffer_free(model);
    *model = edited;
}

void spm_edit_drop_dummy_prefix(struct buffer *model) {
    static const char spec[] = {NORMALIZER_DUMMY_PREFIX, false};
    add_field_head(model, MODEL_NORMALIZER_SPEC, sizeof spec);
    buffer_add(model, spec, sizeof spec);
}
