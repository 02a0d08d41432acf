/* Opens the device that a user's options ask for. */
#pragma once

#include "base/option.h"
#include "device/ranks.h"

enum device_kind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA };
enum precision { PRECISION_AUTO, PRECISION_BF16, PRECISION_FP32, PRECISION_INT8 };
enum attention_kind { ATTENTION_FUSED, ATTENTION_PLAIN };

/* Zeroed, these are the defaults. */
struct device_options {
    enum device_kind kind;
    enum precision precision;
    enum attention_kind attention;
    size_t threads;
    unsigned kernels; /* an enum cpu_kernels */
};

/* The second are for a program that only predicts, and so can take int8. */
extern const struct option_spec device_option_specs[], predicting_device_option_specs[];

/* Close the result with its `close` operation. DEVICE_AUTO falls back to the CPU only where there
 * is no GPU to be had, and the device's `choice` then says why; a GPU that fails is an error. The
 * `ranks` must all get one kind, and are connected. */
struct device *device_open(const struct device_options *options, const struct ranks *ranks,
                           struct error *error);
