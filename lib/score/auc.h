/* The area under the ROC curve: the chance that a positive case outscores a negative one, with ties
 * counting half. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it is ready for use. It keeps every score, since the area is exact. */
struct auc {
    struct {
        float *scores;
        size_t count, capacity;
    } classes[2];
};

void auc_add(struct auc *auc, float score, bool is_positive);

/* NaN unless there are cases of both classes. */
double auc_value(struct auc *auc);

void auc_free(struct auc *auc);
