#include "score/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

static bool is_constant(const double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

double pearson(const double *a, const double *b, size_t count) {
    if (is_constant(a, count) || is_constant(b, count))
        return 0;
    double a_mean = 0, b_mean = 0, crossed = 0, a_squares = 0, b_squares = 0;
    for (size_t i = 0; i < count; i++) {
        a_mean += a[i] / (double)count;
        b_mean += b[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        crossed += (a[i] - a_mean) * (b[i] - b_mean);
        a_squares += (a[i] - a_mean) * (a[i] - a_mean);
        b_squares += (b[i] - b_mean) * (b[i] - b_mean);
    }
    return 100 * fmax(-1, fmin(1, crossed / sqrt(a_squares * b_squares)));
}

/* Compares anything that starts with a double. */
static int rising(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static double *rank(const double *values, size_t count) {
    struct placed {
        double value;
        size_t place;
    } *sorted = memory_new(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct placed){values[i], i};
    qsort(sorted, count, sizeof *sorted, rising);
    double *ranks = memory_new(count, sizeof *ranks);
    for (size_t first = 0, last = 0; first < count; first = last) {
        while (last < count && sorted[last].value == sorted[first].value)
            last++;
        for (size_t i = first; i < last; i++)
            ranks[sorted[i].place] = (double)(first + last) / 2;
    }
    free(sorted);
    return ranks;
}

double spearman(const double *a, const double *b, size_t count) {
    double *a_ranks = rank(a, count), *b_ranks = rank(b, count);
    double correlation = pearson(a_ranks, b_ranks, count);
    free(a_ranks);
    free(b_ranks);
    return correlation;
}

double quantile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, rising);
    double place = fraction * (double)(count - 1);
    size_t below = (size_t)place;
    return below + 1 < count
               ? values[below] + (place - (double)below) * (values[below + 1] - values[below])
               : values[below];
}
