/* Leaves zstd its own limit of 128 MiB on a frame's window. The programs allow 2 GiB on purpose,
 * which would pass for a fault under the fuzzer's limit on one allocation. */
#include <zstd.h>

size_t ZSTD_DCtx_setParameter(ZSTD_DCtx *dctx, ZSTD_dParameter param, int value) {
    (void)dctx, (void)param, (void)value;
    return 0;
}
