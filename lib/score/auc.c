#include "score/auc.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

void auc_add(struct auc *auc, float score, bool is_positive) {
    size_t count = ++auc->classes[is_positive].count;
    auc->classes[is_positive].scores = memory_grow(
        auc->classes[is_positive].scores, &auc->classes[is_positive].capacity, count, sizeof score);
    auc->classes[is_positive].scores[count - 1] = score;
}

static int rising(const void *a, const void *b) {
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

double auc_value(struct auc *auc) {
    for (size_t i = 0; i < 2; i++) {
        if (auc->classes[i].count == 0)
            return NAN;
        qsort(auc->classes[i].scores, auc->classes[i].count, sizeof(float), rising);
    }
    const float *negative = auc->classes[0].scores, *positive = auc->classes[1].scores;
    size_t negatives = auc->classes[0].count, positives = auc->classes[1].count;
    double wins = 0;
    for (size_t i = 0, below = 0, not_above = 0; i < positives; i++) {
        while (below < negatives && negative[below] < positive[i])
            below++;
        while (not_above < negatives && negative[not_above] <= positive[i])
            not_above++;
        wins += 0.5 * (double)(below + not_above);
    }
    return wins / ((double)positives * (double)negatives);
}

void auc_free(struct auc *auc) {
    free(auc->classes[0].scores);
    free(auc->classes[1].scores);
    *auc = (struct auc){0};
}
