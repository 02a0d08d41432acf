/* Opens the device that a user's options ask for. */
#pragma once

#include "base/option.h"
#include "device/device.h"

enum device_kind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA };

/* Zeroed, these are the defaults. */
struct device_options {
    enum device_kind kind;
    size_t threads;
    unsigned kernels; /* an enum cpu_kernels */
};

extern const struct option_spec device_option_specs[];

/* Close the result with its `close` operation. With DEVICE_AUTO, its description says why. */
struct device *device_open(const struct device_options *options, struct error *error);
