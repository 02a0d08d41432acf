/* Vectors of four floats, which the compiler maps to SSE2, NEON or plain code. */
#define LANES 4
#define KERNEL_TABLE kernels_portable
#include "device/cpu/kernels/table.h"
