/* Compiled with -mavx2 -mfma. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__
#define LANES 8
#include "device/cpu/kernels/table.h"

const struct kernels kernels_avx2 = KERNEL_TABLE;
#endif
