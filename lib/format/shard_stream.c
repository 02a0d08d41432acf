#include "format/shard_stream.h"

#include <stdlib.h>

#include "base/memory.h"
#include "format/shard_layout.h"

struct reader {
    struct shard_stream *stream;
    struct input *input;
    const char *name;
    tokens_fn *receive;
    void *context;
    struct buffer bytes;
    struct shard_totals totals;
    struct shard_block block;
    bool opens_document;
};

/* Reads on until `bytes` holds `size`. A size from a damaged file costs no more than the file. */
static bool read_to(struct reader *reader, size_t size, struct error *error) {
    while (reader->bytes.size < size) {
        size_t part = size_min(size - reader->bytes.size, MIB), got;
        if (!input_read(reader->input, buffer_extend(&reader->bytes, part), part, &got, error))
            return false;
        if (got < part)
            return fail(error, "%s: is cut short: the shard stops before its end marker",
                        reader->name);
    }
    return true;
}

static bool read_opening(struct reader *reader, struct error *error) {
    struct shard_header header;
    buffer_cut(&reader->bytes, 0);
    if (!read_to(reader, SHARD_HEADER_BYTES, error))
        return false;
    if (!shard_header_decode(reader->bytes.data, &header, error))
        return fail_within(error, "%s: ", reader->name);
    if (!read_to(reader, shard_opening_bytes(&header), error) ||
        !shard_opening_decode(reader->bytes.data, &header, reader->name,
                              &reader->stream->vocabulary, reader->stream->first_name, error))
        return false;
    shard_totals_free(&reader->totals);
    reader->totals = shard_totals_new(&header);
    reader->opens_document = true;
    return true;
}

static bool give_block(struct reader *reader, struct error *error) {
    const struct shard_block *block = &reader->block;
    for (size_t start = 0, i = 0; start < block->token_count; i++) {
        size_t end = i < block->end_count ? block->ends[i] : block->token_count;
        if (!reader->receive(reader->context, block->ids + start, end - start,
                             reader->opens_document, error))
            return false;
        reader->opens_document = i < block->end_count;
        start = end;
    }
    return true;
}

/* The block's counts have been read. */
static bool read_block(struct reader *reader, struct error *error) {
    struct shard_block *block = &reader->block;
    size_t number = reader->totals.blocks, vocab_size = reader->totals.header.vocab_size;
    block->token_count = read_u32(reader->bytes.data);
    block->end_count = read_u32(reader->bytes.data + 4);
    if (!shard_counts_are_valid(block->token_count, block->end_count))
        return fail(error, "%s: is damaged: block %zu has impossible sizes", reader->name, number);
    if (!read_to(reader, shard_block_bytes(block->token_count, block->end_count, vocab_size),
                 error))
        return false;
    if (!shard_block_decode_head(reader->bytes.data, number, block, error) ||
        !shard_block_decode_ids(reader->bytes.data, number, vocab_size, block, error))
        return fail_within(error, "%s: ", reader->name);
    shard_totals_add(&reader->totals, block);
    return give_block(reader, error);
}

/* The trailer follows from the blocks, so it is checked by writing it again. */
static bool read_trailer(struct reader *reader, struct error *error) {
    struct buffer expected = {0};
    shard_trailer_encode(&reader->totals, &expected);
    bool ok = read_to(reader, expected.size, error);
    if (ok && (memcmp(reader->bytes.data, expected.data, expected.size) != 0 ||
               reader->totals.blocks == 0 || !reader->opens_document))
        ok = fail(error, "%s: is damaged: its index does not match its blocks", reader->name);
    reader->stream->parts++;
    reader->stream->bytes += reader->totals.bytes + expected.size;
    buffer_free(&expected);
    return ok;
}

static bool read_blocks(struct reader *reader, struct error *error) {
    for (;;) {
        buffer_cut(&reader->bytes, 0);
        if (!read_to(reader, SHARD_COUNTS_BYTES, error))
            return false;
        if (read_u64(reader->bytes.data) == 0)
            return read_trailer(reader, error);
        if (!read_block(reader, error))
            return false;
    }
}

static bool read_parts(struct reader *reader, struct error *error) {
    if (!input_expect(reader->input, KIND_SHARD, error))
        return false;
    for (enum kind next = KIND_SHARD; next != KIND_EMPTY;) {
        if (next != KIND_SHARD)
            return fail(error, "%s: is damaged: something else follows the shard", reader->name);
        if (!read_opening(reader, error))
            return false;
        if (!reader->receive)
            return true;
        if (!read_blocks(reader, error) || !input_kind(reader->input, &next, error))
            return false;
    }
    return true;
}

bool shard_stream_read(struct shard_stream *stream, struct input *input, tokens_fn *receive,
                       void *context, struct error *error) {
    struct reader *reader = memory_new(1, sizeof *reader);
    reader->stream = stream;
    reader->input = input;
    reader->name = input_name(input);
    reader->receive = receive;
    reader->context = context;
    if (!stream->first_name)
        stream->first_name = reader->name;
    bool ok = read_parts(reader, error);
    shard_totals_free(&reader->totals);
    buffer_free(&reader->bytes);
    free(reader);
    return ok;
}

void shard_stream_free(struct shard_stream *stream) {
    vocabulary_free(stream->vocabulary);
    *stream = (struct shard_stream){0};
}
