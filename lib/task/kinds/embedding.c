/* A vector for a text or a pair: the encoder's own last states, with no head. */
#include "base/memory.h"
#include "task/features.h"
#include "task/writer.h"

static bool add_example(struct dataset *dataset, const struct source *source, bool is_labelled,
                        void *target, struct error *error) {
    (void)is_labelled;
    (void)target;
    if (!feature_from_row(dataset, source, error))
        return false;
    for (size_t position = 0; position < feature_length(dataset); position++)
        feature_add_row(dataset, position, 0);
    return true;
}

static void name_columns(struct writer *writer) {
    for (size_t i = 0; i < writer->state_width; i++)
        writer_add_column(writer, string_new("e%zu", i));
}

static double column_mean(const float *states, size_t tokens, size_t width) {
    double sum = 0;
    for (size_t token = 0; token < tokens; token++)
        sum += states[token * width];
    return sum / (double)tokens;
}

static void write_example(struct writer *writer, size_t example) {
    enum embedding embedding = writer->options->embedding;
    const float *states = dataset_outputs(writer->dataset, example);
    size_t tokens = dataset_rows(writer->dataset, example), width = writer->dataset->width;
    for (size_t token = 0; token < (embedding == EMBEDDING_TOKENS ? tokens : 1); token++) {
        struct row row = row_for_example(writer, example);
        for (size_t i = 0; i < width; i++)
            row_add_number(&row, embedding == EMBEDDING_MEAN
                                     ? column_mean(states + i, tokens, width)
                                     : states[token * width + i]);
        row_end(&row);
    }
}

const struct task_kind embedding_kind = {
    .takes = {.truncation = true, .append = true, .embedding = true},
    .head = HEAD_NONE,
    .needs_no_tuning = true,

    .open = source_open_table,
    .add_example = add_example,

    .name_columns = name_columns,
    .write_example = write_example,
};
