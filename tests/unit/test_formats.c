/* Shards and checkpoints: what is written is read, and every cut and every changed byte is refused.
 */
#include <stdlib.h>

#include "format/checkpoint_writer.h"
#include "format/shard_stream.h"
#include "support/fixtures.h"

static const uint32_t ids[] = {5, 6, 7, 3, 11, 9, 8};
static const size_t lengths[] = {3, 1, 3};

/* Collects the ids, with BEGIN_ID before each document. */
static bool collect(void *context, const uint32_t *some, size_t count, bool opens_document,
                    struct error *error) {
    (void)error;
    if (opens_document)
        *id_list_extend(context, 1) = BEGIN_ID;
    memcpy(id_list_extend(context, count), some, count * sizeof *some);
    return true;
}

static bool stream_into(const char *path, struct id_list *all) {
    struct shard_stream stream = {0};
    struct input *input = input_open(path, &problem);
    bool ok = input && shard_stream_read(&stream, input, collect, all, &problem);
    input_close(input);
    shard_stream_free(&stream);
    return ok;
}

static bool streams(const char *path) {
    struct id_list all = {0};
    bool ok = stream_into(path, &all);
    id_list_free(&all);
    return ok;
}

static bool reads_at_random(const char *path) {
    struct shard_set *set = shard_set_open(&path, 1, &problem);
    bool ok = set;
    for (size_t i = 0; ok && i < set->block_count; i++)
        ok = shard_set_read(set, i, true, &problem);
    shard_set_close(set);
    return ok;
}

static bool verifies(const char *path) {
    struct checkpoint *checkpoint = checkpoint_open(path, &problem);
    bool ok = checkpoint && checkpoint_verify(checkpoint, &problem);
    checkpoint_close(checkpoint);
    return ok;
}

static void assert_refused(const struct buffer *bytes, size_t size, bool (*reads)(const char *)) {
    const char *path = scratch_path("broken");
    write_file(path, bytes->data, size);
    problem.message[0] = '\0';
    assert_false(reads(path));
    assert_non_null(strstr(problem.message, path));
}

/* A cut at `whole_at` leaves a whole file. */
static void check_all_damage(struct buffer bytes, size_t whole_at, bool (*reads)(const char *)) {
    static const char flips[] = {0x01, 0x20, (char)0xff};
    write_file(scratch_path("broken"), bytes.data, bytes.size);
    require(reads(scratch_path("broken")));
    for (size_t at = 0; at < bytes.size; at++) {
        if (at != whole_at)
            assert_refused(&bytes, at, reads);
        for (size_t i = 0; i < COUNT_OF(flips); i++) {
            bytes.data[at] = (char)(bytes.data[at] ^ flips[i]);
            assert_refused(&bytes, bytes.size, reads);
            bytes.data[at] = (char)(bytes.data[at] ^ flips[i]);
        }
    }
    buffer_add_text(&bytes, "\n");
    assert_refused(&bytes, bytes.size, reads);
    buffer_free(&bytes);
}

/* Two shards, joined. */
static struct buffer joined_shards(size_t *first_size) {
    struct vocabulary *vocabulary = made_up_vocabulary(12);
    write_shard(scratch_path("a.shard"), vocabulary, ids, lengths, 2);
    write_shard(scratch_path("b.shard"), vocabulary, ids + 4, lengths + 2, 1);
    struct buffer bytes = read_file(scratch_path("a.shard")),
                  second = read_file(scratch_path("b.shard"));
    *first_size = bytes.size;
    buffer_add(&bytes, second.data, second.size);
    buffer_free(&second);
    vocabulary_free(vocabulary);
    return bytes;
}

static void joined_shards_are_the_same_corpus_as_listed_ones(void **state) {
    (void)state;
    size_t first_size;
    struct buffer bytes = joined_shards(&first_size);
    const char *path = scratch_path("joined.shard");
    const char *paths[] = {scratch_path("a.shard"), scratch_path("b.shard"),
                           scratch_path("a.shard")};
    write_file(path, bytes.data, bytes.size);
    struct id_list all = {0};
    require(stream_into(path, &all));
    const uint32_t expected[] = {BEGIN_ID, 5, 6, 7, BEGIN_ID, 3, BEGIN_ID, 11, 9, 8};
    assert_int_equal(all.count, COUNT_OF(expected));
    assert_memory_equal(all.ids, expected, sizeof expected);

    struct shard_set *joined = shard_set_open(&path, 1, &problem),
                     *listed = shard_set_open(paths, 2, &problem);
    struct shard_set *reversed = shard_set_open(paths + 1, 2, &problem);
    require(joined && listed && reversed);
    assert_true(joined->digest == listed->digest && joined->digest != reversed->digest);
    assert_true(joined->documents == 3 && joined->tokens == 7 &&
                joined->blocks[1].first_document == 2);
    assert_memory_equal(joined->histogram, ((uint64_t[]){0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 0, 1}), 96);
    shard_set_close(joined);
    shard_set_close(listed);
    shard_set_close(reversed);
    id_list_free(&all);
    buffer_free(&bytes);
}

static void ids_at_the_limit_of_each_width_come_back(void **state) {
    (void)state;
    for (uint32_t size = 65536; size <= 65537; size++) {
        struct vocabulary *vocabulary = made_up_vocabulary(size);
        write_shard(scratch_path("wide.shard"), vocabulary, (uint32_t[]){size - 1}, (size_t[]){1},
                    1);
        struct id_list all = {0};
        require(stream_into(scratch_path("wide.shard"), &all) && all.count == 2);
        assert_int_equal(all.ids[1], size - 1);
        id_list_free(&all);
        vocabulary_free(vocabulary);
    }
}

static void a_streamed_shard_refuses_all_damage(void **state) {
    (void)state;
    size_t first_size;
    struct buffer bytes = joined_shards(&first_size);
    check_all_damage(bytes, first_size, streams);
}

static void a_shard_read_at_random_refuses_all_damage(void **state) {
    (void)state;
    size_t first_size;
    struct buffer bytes = joined_shards(&first_size);
    check_all_damage(bytes, first_size, reads_at_random);
}

static const float values[] = {1, -2, 3.5f, 4, 5, 6, 0.25f, -8};

static const char *write_checkpoint(void) {
    static const struct stored_tensor tensors[] = {{"matrix", 2, {2, 3}}, {"vector", 1, {2}}};
    struct vocabulary *vocabulary = made_up_vocabulary(8);
    struct output *output = output_open(scratch_path("tiny.ckpt"), OUTPUT_BINARY, &problem);
    json_t *metadata = metadata_new(7, 0xabc);
    struct checkpoint_writer *writer =
        checkpoint_writer_new(output, metadata, tensors, 2, vocabulary);
    checkpoint_writer_add(writer, values, 4);
    checkpoint_writer_add(writer, values + 4, 2);
    checkpoint_writer_add(writer, values + 6, 2);
    checkpoint_writer_close(writer);
    require(output_commit(output, &problem));
    json_decref(metadata);
    vocabulary_free(vocabulary);
    return scratch_path("tiny.ckpt");
}

static void a_checkpoint_gives_back_what_was_written(void **state) {
    (void)state;
    struct checkpoint *checkpoint = checkpoint_open(write_checkpoint(), &problem);
    require(checkpoint);
    float got[COUNT_OF(values)];
    require(
        checkpoint_read(checkpoint, checkpoint_find(checkpoint, "vector"), 0, got + 6, 2,
                        &problem) &&
        checkpoint_read(checkpoint, checkpoint_find(checkpoint, "matrix"), 0, got, 1, &problem) &&
        checkpoint_read(checkpoint, checkpoint_find(checkpoint, "matrix"), 1, got + 1, 5,
                        &problem));
    assert_memory_equal(got, values, sizeof values);
    assert_true(checkpoint->step == 7 && checkpoint->lineage == 0xabc &&
                checkpoint->vocabulary->size == 8);
    assert_null(checkpoint_find(checkpoint, "checksums"));
    checkpoint_close(checkpoint);
}

static void a_checkpoint_refuses_all_damage(void **state) {
    (void)state;
    check_all_damage(read_file(write_checkpoint()), SIZE_MAX, verifies);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joined_shards_are_the_same_corpus_as_listed_ones),
        cmocka_unit_test(ids_at_the_limit_of_each_width_come_back),
        cmocka_unit_test(a_streamed_shard_refuses_all_damage),
        cmocka_unit_test(a_shard_read_at_random_refuses_all_damage),
        cmocka_unit_test(a_checkpoint_gives_back_what_was_written),
        cmocka_unit_test(a_checkpoint_refuses_all_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
