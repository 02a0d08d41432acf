#include "format/shard_writer.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"
#include "format/shard_layout.h"

struct shard_writer {
    struct output *output;
    struct shard_totals totals;
    struct shard_block block;
    struct buffer bytes;
};

static void write_bytes(struct shard_writer *writer) {
    output_write(writer->output, writer->bytes.data, writer->bytes.size);
    buffer_cut(&writer->bytes, 0);
}

struct shard_writer *shard_writer_new(struct output *output, const struct vocabulary *vocabulary) {
    struct shard_writer *writer = memory_new(1, sizeof *writer);
    struct shard_header header = shard_header_encode(vocabulary, &writer->bytes);
    writer->output = output;
    writer->totals = shard_totals_new(&header);
    return writer;
}

void shard_writer_free(struct shard_writer *writer) {
    if (!writer)
        return;
    shard_totals_free(&writer->totals);
    buffer_free(&writer->bytes);
    free(writer);
}

static void write_block(struct shard_writer *writer) {
    struct shard_totals *totals = &writer->totals;
    shard_block_encode(&writer->block, totals->blocks, totals->header.vocab_size, &writer->bytes);
    shard_totals_add(totals, &writer->block);
    write_bytes(writer);
    writer->block.token_count = writer->block.end_count = 0;
}

/* A full block is written only when the next token comes, so a document's end is always recorded in
 * the block that has its last token. */
static void end_document(struct shard_block *block) {
    if (block->token_count > 0)
        block->ends[block->end_count++] = (uint16_t)block->token_count;
}

void shard_writer_add(struct shard_writer *writer, const uint32_t *ids, size_t count,
                      bool opens_document) {
    assert(count > 0);
    struct shard_block *block = &writer->block;
    if (opens_document)
        end_document(block);
    for (size_t i = 0; i < count; i++) {
        if (block->token_count == SHARD_BLOCK_TOKENS)
            write_block(writer);
        block->ids[block->token_count++] = ids[i];
    }
}

void shard_writer_finish(struct shard_writer *writer) {
    assert(writer->block.token_count > 0);
    end_document(&writer->block);
    write_block(writer);
    shard_trailer_encode(&writer->totals, &writer->bytes);
    write_bytes(writer);
}
