/* The log softmax of a few classes in each row. */
#pragma once

#include "device/cpu/kernels/vector.h"

static void pick_forward(const struct picks *picks, struct thread_work work) {
    size_t classes = picks->classes;
    for (size_t row = work.first; row < work.last; row++) {
        const float *logits = row_of(&picks->logits, row);
        vector most = splat(-INFINITY), sum = {0};
        for (size_t i = 0; i < classes; i += LANES)
            most = maximum(most, fill_tail(load(logits + i, classes - i), classes - i, -INFINITY));
        float top = lane_maximum(most);
        for (size_t i = 0; i < classes; i += LANES)
            sum += fill_tail(exponential(load(logits + i, classes - i) - top), classes - i, 0);
        picks->log_sums[row] = top + logf(lane_sum(sum));
        for (size_t i = row * picks->count; i < (row + 1) * picks->count; i++)
            picks->values[i] = logits[picks->ids[i]] - picks->log_sums[row];
    }
}

static void pick_backward(const struct picks *picks, struct thread_work work) {
    size_t classes = picks->classes;
    for (size_t row = work.first; row < work.last; row++) {
        float *logits = row_of(&picks->logits, row), total = 0;
        for (size_t i = row * picks->count; i < (row + 1) * picks->count; i++)
            total += picks->values[i];
        for (size_t i = 0; i < classes; i += LANES)
            store(logits + i, classes - i,
                  exponential(load(logits + i, classes - i) - picks->log_sums[row]) * -total);
        for (size_t i = row * picks->count; i < (row + 1) * picks->count; i++)
            logits[picks->ids[i]] += picks->values[i];
        memset(logits + classes, 0, (picks->logits.columns - classes) * sizeof *logits);
    }
}
