/* Compiled with -mavx512f -mavx512dq -mfma. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__
#define LANES 16
#include "device/cpu/kernels/table.h"

const struct kernels kernels_avx512 = KERNEL_TABLE;
#endif
