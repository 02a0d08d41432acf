#!/usr/bin/env bats
# The emulator itself: each of its rules catches a planted bug, and lets the same code pass without.

load ../programs/helpers

# catches VARIANT BUG PATTERN
catches() {
    run "$EMULATED/$1/planted" "$2"
    assert_success
    run "$EMULATED/$1/planted" "$2" bug
    assert_failure
    assert_output --regexp "$3"
}

@test "a missing barrier is caught, in every order of the warps" {
    for order in forward reversed shuffled; do
        export MCL_EMULATOR_ORDER=$order
        catches covered missing-syncthreads 'wrong result'
        catches covered early-overwrite 'wrong result'
        catches covered missing-syncwarp 'wrong result'
    done
}

@test "a barrier that only some threads reach is caught" {
    catches covered divergent-barrier "only 32 of a block's 64 threads"
    catches covered divergent-warp 'not all 32 lanes'
}

@test "reading what nobody wrote is caught" {
    catches covered unwritten-device 'wrong result: -?nan'
    catches covered unwritten-shared 'wrong result: -?nan'
    catches covered unawaited-copy 'wrong result: -?nan'
}

@test "host code that reads a device pointer is caught" {
    catches covered device-pointer 'the host touches device memory'
}

@test "a host that reads, or rewrites, too early is caught" {
    catches covered early-read 'wrong result'
    catches covered early-rewrite 'wrong result: 1 at 63'
}

@test "a side stream that starts too soon, or is not joined, is caught" {
    MCL_EMULATOR_ORDER=forward catches covered missing-fork 'wrong result'
    MCL_EMULATOR_ORDER=reversed catches covered missing-join 'wrong result'
}

@test "a host function in a stream that uses the device is caught" {
    catches covered host-function-call 'makes a CUDA call'
    catches covered host-function-pointer 'the host touches device memory'
}

@test "launches and copies that hardware refuses are caught" {
    catches covered large-block 'launch refused: invalid configuration'
    catches covered past-bounds '65 threads, and .*__launch_bounds__ allow 64'
    catches covered large-grid 'launch refused: invalid configuration'
    catches covered no-opt-in 'launch refused: invalid argument'
    catches covered wrong-direction "copy's direction"
    catches covered pageable-copy 'not within a pinned block'
    catches covered misaligned-copy 'cp.async needs 16 aligned bytes'
}

@test "ASan and UBSan catch overruns and misaligned vector loads" {
    catches asan overrun 'AddressSanitizer'
    catches asan shared-overrun 'AddressSanitizer'
    catches asan misaligned-load 'misaligned address'
}

@test "TSan catches two blocks writing one address" {
    catches tsan block-race 'ThreadSanitizer: data race'
}

@test "the fragment layouts are CuTe's" {
    run -0 "$EMULATED/layouts"
    assert_output '1024 places checked, 0 wrong'
}
