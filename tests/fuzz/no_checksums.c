/* Makes every checksum 0, so that the fuzzer reaches what lies behind them. */
#include <xxhash.h>

XXH64_hash_t XXH3_64bits(const void *input, size_t length) {
    (void)input, (void)length;
    return 0;
}

XXH64_hash_t XXH3_64bits_withSeed(const void *input, size_t length, XXH64_hash_t seed) {
    (void)input, (void)length, (void)seed;
    return 0;
}

XXH64_hash_t XXH3_64bits_digest(const XXH3_state_t *statePtr) {
    (void)statePtr;
    return 0;
}

/* What <xxh_x86dispatch.h> calls in place of the first. */
XXH64_hash_t XXH3_64bits_dispatch(const void *input, size_t length)
    __attribute__((alias("XXH3_64bits")));
