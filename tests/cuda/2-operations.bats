#!/usr/bin/env bats
# The kernels, under the emulator, against the CPU and against float64.

load ../programs/helpers

# parity VARIANT SIZE [PATTERN]
parity() {
    MCL_CUDA_PLUGIN=$EMULATED/$1/mcl-cuda.so run "$EMULATED/$1/test_parity" "${@:2}"
    assert_success
    assert_line --regexp 'PASSED .* [1-9] test'
}

@test "every operation matches the CPU, and fused attention errs at most twice as much as plain" {
    parity covered large
}

@test "they match with the warps in forward and in reversed order" {
    MCL_EMULATOR_ORDER=forward parity covered small 'every_*'
    MCL_EMULATOR_ORDER=reversed parity covered small 'every_*'
}

@test "they are clean under ASan and UBSan" {
    parity asan small
}

@test "they are clean under TSan" {
    parity tsan small '*the_cpu*'
}
