#include "format/vocabulary_file.h"

#include "format/checkpoint.h"
#include "format/shard_stream.h"

static struct vocabulary *from_shard(struct input *input, struct error *error) {
    struct shard_stream stream = {0};
    if (!shard_stream_read(&stream, input, NULL, NULL, error))
        shard_stream_free(&stream);
    return stream.vocabulary;
}

static struct vocabulary *from_checkpoint(struct input *input, struct error *error) {
    struct checkpoint *checkpoint = checkpoint_open_input(input, error);
    if (!checkpoint)
        return NULL;
    struct vocabulary *vocabulary = checkpoint->vocabulary;
    checkpoint->vocabulary = NULL;
    checkpoint_close(checkpoint);
    return vocabulary;
}

static struct vocabulary *from_model(struct input *input, struct error *error) {
    struct buffer model = {0};
    struct vocabulary *vocabulary = NULL;
    if (input_expect(input, KIND_VOCABULARY, error) &&
        input_read_all(input, &model, VOCABULARY_MAX_BYTES, error))
        vocabulary = vocabulary_import(&model, input_name(input), error);
    buffer_free(&model);
    return vocabulary;
}

struct vocabulary *vocabulary_read(const char *path, struct error *error) {
    struct input *input = input_open(path, error);
    struct vocabulary *vocabulary = NULL;
    enum kind kind;
    if (input && input_kind(input, &kind, error))
        vocabulary = kind == KIND_SHARD        ? from_shard(input, error)
                     : kind == KIND_CHECKPOINT ? from_checkpoint(input, error)
                                               : from_model(input, error);
    input_close(input);
    return vocabulary;
}
