/* A score for a text, which is higher if the model finds it likelier: the sum of its tokens' log
 * probabilities. */
#include "base/memory.h"
#include "task/features.h"
#include "task/writer.h"

static bool add_example(struct dataset *dataset, const struct source *source, bool is_labelled,
                        void *target, struct error *error) {
    (void)is_labelled;
    (void)target;
    const char *text = source_field(source, source->texts[0]);
    struct id_list *ids = &dataset->texts[0];
    ids->count = 0;
    if (!feature_encode_more(dataset, text, strlen(text), TEXT_BEGINS, ids, error))
        return false;
    features_from_windows(dataset, ids, false);
    return true;
}

static void name_columns(struct writer *writer) {
    writer_add_column(writer, string_new("score"));
}

static void write_example(struct writer *writer, size_t example) {
    double sum = 0;
    for (size_t token = 0; token < dataset_rows(writer->dataset, example); token++)
        sum += dataset_outputs(writer->dataset, example)[token];
    struct row row = row_for_example(writer, example);
    row_add_number(&row, sum);
    row_end(&row);
}

const struct task_kind likelihood_kind = {
    .takes = {.append = true},
    .needs_no_tuning = true,
    .readout = READOUT_ANY_SCORE,

    .open = source_open_texts,
    .add_example = add_example,

    .name_columns = name_columns,
    .write_example = write_example,
};
