#!/usr/bin/env bats
# What nvcc made, and what the tests before these covered.

load ../programs/helpers

setup() {
    start_test
    programs=$(dirname "$(command -v mcl-train)")
    top=$BATS_TEST_DIRNAME/../..
    PATH=$CUDA_TOOLS/nvidia/cu13/bin:$PATH
}

@test "the plug-in has code for sm_80, sm_90 and sm_120, and PTX, with no spills" {
    cuobjdump --list-ptx "$programs/mcl-cuda.so" | grep sm_80.ptx
    for arch in sm_80 sm_90 sm_120; do
        cuobjdump --dump-resource-usage --gpu-architecture "$arch" "$programs/mcl-cuda.so" | grep REG: >usage
        assert [ "$(wc -l <usage)" -gt 40 ]
        assert_equal "$(grep -c 'STACK:0 .*LOCAL:0 ' usage)" "$(wc -l <usage)"
    done
}

@test "each fused attention kernel uses the tensor cores, and no kernel has an atomic" {
    for arch in sm_80 sm_90 sm_120; do
        cuobjdump --dump-sass --gpu-architecture "$arch" "$programs/mcl-cuda.so" >code
        awk '/Function :/ { name = $3 } /HMMA.16816.F32.BF16/ { print name }' code | sort -u >names
        assert_equal "$(grep -cE '^_Z[0-9]+(forward|queries|keys)_kernel' names)" 12
        assert grep -q 'LDG.E.128' code
        lacks ' (ATOM[GS]?|REDG?)\.' code
    done
}

@test "with the plug-in and no GPU, or without the plug-in, the programs run and say what is missing" {
    unset MCL_CUDA_PLUGIN
    export CUDA_VISIBLE_DEVICES=
    refused 1 '--device cuda: (there is no NVIDIA driver|no GPU is visible)' train --device cuda -o model "$SHARD"
    MCL_CUDA_PLUGIN=$programs/mcl-cuda.so refused 1 '(no NVIDIA driver|no GPU is visible)' train --device cuda -o model "$SHARD"
    cp "$programs/mcl-train" .
    refused 1 'plug-in, mcl-cuda.so, is missing' ./mcl-train --device cuda -o model "$SHARD"
    says 'using the CPU, since the CUDA plug-in' ./mcl-train --steps 0 -o model "$SHARD"
    lacks '[cC][uU]' <(ldd "$programs"/mcl-{train,corrupt,ckpt,tokenize} | awk '$2 == "=>" { print $1 }')
}

@test "the emulator ran at least 95% of the lines of lib/device/cuda" {
    (cd "$top" && gcov --stdout "$EMULATED"/covered/lib/device/cuda/*.o 2>/dev/null) | awk -F: '
        $3 == "Source" { file = $4 }
        file ~ /^lib\/device\/cuda\// && $1 ~ /[0-9#=]/ && $2 + 0 > 0 { ran[file ":" $2 + 0] += $1 + 0 }
        END { for (line in ran) print (ran[line] > 0 ? "ran" : "missed"), line }' >lines
    ran=$(grep -c ^ran lines) all=$(wc -l <lines)
    echo "# $ran of $all lines" >&3
    grep ^missed lines || true
    assert [ "$all" -gt 800 ]
    assert [ $((100 * ran)) -ge $((95 * all)) ]
}
