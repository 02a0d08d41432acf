/* One run of one case on one device: seeded inputs go up, and named results come down.
 *
 * Inputs are multiples of 1/64 that bf16 holds exactly, so every device starts from the same
 * numbers. The result "d NAME" is the gradient of the objective with respect to the input NAME. */
#pragma once

#include "device/device.h"

struct named_values {
    const char *name;
    float *values;
    size_t count;
};

struct trial {
    struct device *device;
    const char *nudged; /* this input gets `nudge` times trial_direction added */
    float nudge;

    struct named_values inputs[16], results[16];
    size_t input_count, result_count;
    double objective;
    struct error failure; /* the device's, if it has a message; the results then mean nothing */
    struct {
        void *device, *host;
    } blocks[64];
    size_t block_count;
};

void trial_reserve(struct trial *trial, struct extents extents);

/* The first gives back only the device's memory, after which the trial does not use the device. */
void trial_release(struct trial *trial);
void trial_free(struct trial *trial);

/* Random values of about `spread`, which is a power of two. */
struct tensor trial_input(struct trial *trial, const char *name, size_t rows, size_t columns,
                          enum element type, float spread);

/* Ones, in the working type. */
struct tensor trial_ones(struct trial *trial, size_t rows, size_t columns);

/* Memory that is not written, and a weight's gradient that already holds something. */
struct tensor trial_output(struct trial *trial, size_t rows, size_t columns, enum element type);
struct tensor trial_sums(struct trial *trial, size_t rows, size_t columns);

void *trial_upload(struct trial *trial, const void *data, size_t bytes);
const void *trial_download(struct trial *trial, const void *data, size_t bytes);

/* Each records a result, and returns its values. The second leaves out what trial_sums put in. */
float *trial_result(struct trial *trial, const char *name, struct tensor tensor);
float *trial_sums_result(struct trial *trial, const char *name, struct tensor sums);

/* Adds to the objective the sum of a result times an input, which stands for its gradient. */
void trial_weigh(struct trial *trial, const char *result, const char *input);

const struct named_values *trial_find_input(const struct trial *trial, const char *name);
const struct named_values *trial_find_result(const struct trial *trial, const char *name);

/* Element `i` of the direction of a nudge. */
float trial_direction(size_t i);

/* The root mean square of got − expected over that of expected; infinite if anything is NaN. */
double relative_error(const float *got, const float *expected, size_t count);
