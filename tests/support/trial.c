#include "support/trial.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/random.h"
#include "support/fixtures.h"

static const float ALREADY_SUMMED = 0.25f;

static void *take(struct trial *trial, size_t bytes, bool on_host) {
    struct device *device = trial->device;
    assert_true(trial->block_count < COUNT_OF(trial->blocks));
    void *block = (on_host ? device->run->allocate_host : device->run->allocate)(device, bytes);
    require(block);
    trial->blocks[trial->block_count].device = on_host ? NULL : block;
    trial->blocks[trial->block_count++].host = on_host ? block : NULL;
    return block;
}

void trial_reserve(struct trial *trial, struct extents extents) {
    size_t bytes = trial->device->run->scratch_bytes(trial->device, &extents);
    trial->device->scratch = (struct arena){take(trial, bytes, false), bytes};
}

void trial_release(struct trial *trial) {
    struct device *device = trial->device;
    if (trial->block_count > 0)
        device->run->sync(device, &trial->failure);
    for (size_t i = 0; i < trial->block_count; i++) {
        device->run->release(device, trial->blocks[i].device);
        device->run->release_host(device, trial->blocks[i].host);
    }
    trial->block_count = 0;
}

void trial_free(struct trial *trial) {
    trial_release(trial);
    for (size_t i = 0; i < COUNT_OF(trial->inputs); i++) {
        free(trial->inputs[i].values);
        free(trial->results[i].values);
    }
}

void *trial_upload(struct trial *trial, const void *data, size_t bytes) {
    void *host = memcpy(take(trial, bytes, true), data, bytes), *block = take(trial, bytes, false);
    trial->device->run->upload(trial->device, block, host, bytes);
    return block;
}

const void *trial_download(struct trial *trial, const void *data, size_t bytes) {
    void *host = take(trial, bytes, true);
    trial->device->run->download(trial->device, host, data, bytes);
    trial->device->run->sync(trial->device, &trial->failure);
    return host;
}

float trial_direction(size_t i) {
    return random_at(7, i) & 1 ? 1 : -1;
}

static struct tensor whole_tensor(void *data, size_t rows, size_t columns, enum element type) {
    return (struct tensor){
        .data = data, .rows = rows, .columns = columns, .stride = columns, .type = type};
}

/* A bf16 is the upper half of a float. */
static struct tensor upload_values(struct trial *trial, const float *values, size_t rows,
                                   size_t columns, enum element type) {
    size_t count = rows * columns, size = element_size(type);
    char *stored = memory_new(count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(stored + i * size, (const char *)&values[i] + sizeof(float) - size, size);
    void *data = trial_upload(trial, stored, count * size);
    free(stored);
    return whole_tensor(data, rows, columns, type);
}

static struct tensor upload_constant(struct trial *trial, float value, size_t rows, size_t columns,
                                     enum element type) {
    float *values = memory_new(rows * columns, sizeof *values);
    for (size_t i = 0; i < rows * columns; i++)
        values[i] = value;
    struct tensor tensor = upload_values(trial, values, rows, columns, type);
    free(values);
    return tensor;
}

struct tensor trial_input(struct trial *trial, const char *name, size_t rows, size_t columns,
                          enum element type, float spread) {
    size_t count = rows * columns;
    float *values = memory_new(count, sizeof *values);
    uint64_t key = XXH3_64bits(name, strlen(name));
    bool is_nudged = trial->nudged && strcmp(trial->nudged, name) == 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = ((float)random_below(random_at(key, i), 225) - 112) / 64 * spread;
        values[i] += is_nudged ? trial->nudge * spread * trial_direction(i) : 0;
    }
    trial->inputs[trial->input_count++] = (struct named_values){name, values, count};
    return upload_values(trial, values, rows, columns, type);
}

struct tensor trial_ones(struct trial *trial, size_t rows, size_t columns) {
    return upload_constant(trial, 1, rows, columns, trial->device->working_type);
}

struct tensor trial_output(struct trial *trial, size_t rows, size_t columns, enum element type) {
    return whole_tensor(take(trial, rows * columns * element_size(type), false), rows, columns,
                        type);
}

struct tensor trial_sums(struct trial *trial, size_t rows, size_t columns) {
    return upload_constant(trial, ALREADY_SUMMED, rows, columns, ELEMENT_F32);
}

float *trial_result(struct trial *trial, const char *name, struct tensor tensor) {
    size_t count = tensor.rows * tensor.columns, size = element_size(tensor.type);
    const char *stored = trial_download(
        trial, tensor.data, ((tensor.rows - 1) * tensor.stride + tensor.columns) * size);
    float *values = memory_new(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)&values[i] + sizeof(float) - size,
               stored + (i / tensor.columns * tensor.stride + i % tensor.columns) * size, size);
    trial->results[trial->result_count++] = (struct named_values){name, values, count};
    return values;
}

float *trial_sums_result(struct trial *trial, const char *name, struct tensor sums) {
    float *values = trial_result(trial, name, sums);
    for (size_t i = 0; i < sums.rows * sums.columns; i++)
        values[i] -= ALREADY_SUMMED;
    return values;
}

static const struct named_values *find(const struct named_values *list, size_t count,
                                       const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i].name, name) == 0)
            return &list[i];
    error_set(&problem, "the trial has no '%s'", name);
    fail_at(problem.message, __FILE__, __LINE__);
}

const struct named_values *trial_find_input(const struct trial *trial, const char *name) {
    return find(trial->inputs, trial->input_count, name);
}

const struct named_values *trial_find_result(const struct trial *trial, const char *name) {
    return find(trial->results, trial->result_count, name);
}

void trial_weigh(struct trial *trial, const char *result, const char *input) {
    const struct named_values *values = trial_find_result(trial, result);
    const float *weights = trial_find_input(trial, input)->values;
    for (size_t i = 0; i < values->count; i++)
        trial->objective += (double)values->values[i] * weights[i];
}

double relative_error(const float *got, const float *expected, size_t count) {
    double apart = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        apart += pow((double)got[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    /* Inputs are near 1, so a result this small is a zero that has been rounded. */
    return isnan(apart) ? INFINITY : sqrt(apart / fmax(size, 1e-2 * (double)count));
}
