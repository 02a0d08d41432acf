#include "attention_reference.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* One query of one head. The pointers are to that head's columns: of the query's row, or of the
 * first key's, where a row has a key and then its value. */
struct query {
    const float *query, *pairs, *bias, *d_out;
    double *out, *d_query, *d_pairs, *d_bias;
    size_t row, position, head, keys;
};

static double dot(const float *a, const float *b, size_t size) {
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void attend(const struct operation_case *shape, struct query q) {
    size_t hidden = shape->columns, heads = shape->inner, size = hidden / heads;
    double scale = 1 / sqrt((double)size), total = 0, expected = 0;
    double *weights = memory_new(q.keys, sizeof *weights),
           *gradients = memory_new(q.keys, sizeof *gradients);
    uint32_t row_key = case_row_key(q.row);
    struct dropout dropout = dropout_at(&row_key, CASE_SITE, shape->dropout);
    uint32_t row_hash = dropout_row(&dropout, 0, q.head);
    for (size_t key = 0; key < q.keys; key++) {
        size_t bucket = (size_t)bucket_of((int)key - (int)q.position);
        bool is_hidden = shape->hides_far_left && key + FAR_DISTANCE <= q.position;
        double bias = is_hidden ? -INFINITY : q.bias[bucket * heads];
        total += weights[key] = exp(scale * dot(q.query, q.pairs + 2 * hidden * key, size) + bias);
        gradients[key] = dropout_factor(&dropout, row_hash, key) *
                         dot(q.d_out, q.pairs + 2 * hidden * key + hidden, size);
        expected += weights[key] * gradients[key];
    }
    for (size_t key = 0; key < q.keys; key++) {
        double kept = weights[key] / total * dropout_factor(&dropout, row_hash, key);
        double d_score = weights[key] / total * (gradients[key] - expected / total);
        q.d_bias[(size_t)bucket_of((int)key - (int)q.position) * heads] += d_score;
        for (size_t i = 0, at = 2 * hidden * key; i < size; i++, at++) {
            q.out[i] += kept * q.pairs[at + hidden];
            q.d_query[i] += d_score * scale * q.pairs[at];
            q.d_pairs[at] += d_score * scale * q.query[i];
            q.d_pairs[at + hidden] += kept * q.d_out[i];
        }
    }
    free(weights);
    free(gradients);
}

size_t attention_reference(const struct operation_case *shape, const struct trial *trial,
                           struct named_values results[ATTENTION_RESULTS]) {
    static const char *const names[] = {"y", "d query", "d keys and values", "d bias"};
    size_t result_count = ATTENTION_RESULTS - shape->has_no_bias, buckets = BUCKETS * shape->inner;
    float *zeros = memory_new(buckets, sizeof *zeros);
    const float *bias = shape->has_no_bias ? zeros : trial_find_input(trial, "bias")->values;
    double *sums[ATTENTION_RESULTS];
    for (size_t i = 0; i < ATTENTION_RESULTS; i++) {
        size_t count = i < result_count ? trial_find_result(trial, names[i])->count : buckets;
        results[i] = (struct named_values){names[i], memory_new(count, sizeof(float)), count};
        sums[i] = memory_new(count, sizeof(double));
    }
    size_t hidden = shape->columns, size = hidden / shape->inner, row = 0, first_key = 0;
    for (const size_t *length = shape->lengths; *length; first_key += *length++) {
        for (size_t position = 0; position < *length; position++) {
            if (!case_is_query(shape, *length, position))
                continue;
            for (size_t head = 0; head < shape->inner; head++) {
                size_t own = row * hidden + head * size,
                       first = first_key * 2 * hidden + head * size;
                attend(shape,
                       (struct query){.query = trial_find_input(trial, "query")->values + own,
                                      .pairs = trial_find_input(trial, "keys and values")->values +
                                               first,
                                      .bias = bias + head,
                                      .d_out = trial_find_input(trial, "dy")->values + own,
                                      .out = sums[0] + own,
                                      .d_query = sums[1] + own,
                                      .d_pairs = sums[2] + first,
                                      .d_bias = sums[3] + head,
                                      .row = row,
                                      .position = position,
                                      .head = head,
                                      .keys = *length});
            }
            row++;
        }
    }
    for (size_t i = 0; i < ATTENTION_RESULTS; i++) {
        for (size_t j = 0; j < results[i].count; j++)
            results[i].values[j] = (float)sums[i][j];
        free(sums[i]);
        if (i >= result_count)
            free(results[i].values);
    }
    free(zeros);
    return result_count;
}
