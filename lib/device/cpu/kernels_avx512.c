/* Compiled with -mavx512f -mavx512dq -mavx512bw -mfma. */
#include "device/cpu/kernels.h"

#ifdef __x86_64__
#define LANES 16
#define KERNEL_TABLE kernels_avx512
#include "device/cpu/kernels/table.h"
#endif
