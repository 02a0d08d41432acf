/* Vectors of four floats, which the compiler maps to SSE2, NEON or plain code. */
#define LANES 4
#include "device/cpu/kernels/table.h"

const struct kernels kernels_portable = KERNEL_TABLE;
