/* All the kernels, for the LANES that the including file defines. */
#pragma once

#include "device/cpu/kernels/activation.h"
#include "device/cpu/kernels/adamw.h"
#include "device/cpu/kernels/attention.h"
#include "device/cpu/kernels/loss.h"
#include "device/cpu/kernels/matmul.h"
#include "device/cpu/kernels/norm.h"
#include "device/cpu/kernels/pool.h"
#include "device/cpu/kernels/rows.h"

#define KERNEL_TABLE                                                                               \
    {                                                                                              \
        matmul, add_bias, add_rows, gather, scatter, norm_forward, norm_backward,                  \
            activation_forward, activation_backward, attention_forward, attention_backward,        \
            pool_forward, pool_backward, cross_entropy, detection, sum_squares, adamw, blend       \
    }
