/* Compiled with -mavx2 -mfma. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__
#define LANES 8
#define KERNEL_TABLE kernels_avx2
#include "device/cpu/kernels/table.h"
#endif
