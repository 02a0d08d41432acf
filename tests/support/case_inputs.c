/* The inputs that several kinds of case make alike. */
#include "support/case_kinds.h"

#include "base/random.h"

uint32_t case_row_key(size_t row) {
    return (uint32_t)random_at(11, row);
}

uint32_t *case_upload_list(struct trial *trial, struct id_list *list) {
    uint32_t *numbers = trial_upload(trial, list->ids, list->count * sizeof *list->ids);
    id_list_free(list);
    return numbers;
}

struct dropout case_dropout(struct trial *trial, size_t rows, double rate) {
    struct id_list keys = {0};
    for (size_t row = 0; row < rows; row++)
        *id_list_extend(&keys, 1) = case_row_key(row);
    return dropout_at(case_upload_list(trial, &keys), CASE_SITE, rate);
}

uint32_t case_pick(size_t row, size_t bound) {
    return (uint32_t)random_below(random_at(13, row), 1 + random_below(random_at(17, row), bound));
}

uint32_t *case_picks(struct trial *trial, size_t rows, size_t bound) {
    struct id_list picks = {0};
    for (size_t row = 0; row < rows; row++)
        *id_list_extend(&picks, 1) = case_pick(row, bound);
    return case_upload_list(trial, &picks);
}

enum element case_begin(struct trial *trial, const struct operation_case *shape) {
    trial_reserve(trial, (struct extents){.rows = shape->rows,
                                          .sequences = 1,
                                          .length = 1,
                                          .hidden = shape->columns,
                                          .heads = 1,
                                          .columns = shape->columns});
    return trial->device->working_type;
}

float *case_vector(struct trial *trial, const char *name, size_t count) {
    return trial_input(trial, name, 1, count, ELEMENT_F32, 1).data;
}
