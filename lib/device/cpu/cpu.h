/* The CPU back end: float32, on OpenMP's threads. */
#pragma once

#include "device/device.h"

enum cpu_kernels { KERNELS_BEST, KERNELS_PORTABLE, KERNELS_AVX2, KERNELS_AVX512 };
extern const char *const cpu_kernel_names[]; /* ends with NULL */

/* Fails if the processor lacks the instructions that `kernels` names. */
struct device *cpu_open(size_t threads, enum cpu_kernels kernels, struct error *error);
