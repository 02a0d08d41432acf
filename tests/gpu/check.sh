#!/usr/bin/env bash
# check.sh SHARDS REPORT: checks and times the CUDA back end on a real GPU, with no network.
#
# SHARDS is a folder with the demo's train.shard and valid.shard. The programs and test_parity must be
# on the PATH, as must compute-sanitizer, and a python3 (or $PYTHON) with PyTorch and safetensors.
# With two cards it also tries NCCL, which needs Open MPI's mpirun.
# Every check runs, whatever fails, and the time limits add up to less than 8 minutes.
set -uo pipefail

tests=$(realpath "$(dirname "$0")/..")
shards=$(realpath "$1")
report=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# Smaller sizes, and UNTIMED=1 for no time limits, let the emulator try this script out.
export CASES=${CASES:-base} DEMO_STEPS=${DEMO_STEPS:-1500} PYTHON=${PYTHON:-python3}
read -ra compared <<<"${COMPARED:-base --batch 16}"
read -ra alone <<<"${ALONE:-base --batch 128}"
export SHARD=$shards/train.shard VALID=$shards/valid.shard MODEL=$work/trained.ckpt REFERENCE=$tests/reference

learn() {
    mcl-train --device cuda --preset micro --steps "$DEMO_STEPS" --valid "$VALID" --valid-every 1500 \
        --valid-sequences "$DEMO_STEPS" --log log -o model "$SHARD" &&
        tail -1 log | "$PYTHON" -c 'import json, sys
last = json.load(sys.stdin)
sys.exit(not (last["losses"]["mlm"] <= 5.6 and last["rtd_auc"] >= 0.68))'
}

resume() {
    local options=(--device cuda --preset micro --steps 6 --batch 3 --micro-batch 2 --dropout 0.1 --quiet)
    mcl-train "${options[@]}" -o whole "$SHARD" && mcl-train "${options[@]}" --stop-at 2 -o part "$SHARD" &&
        mcl-train "${options[@]}" --resume part -o rest "$SHARD" && cmp whole rest
}

two_cards() {
    LAUNCH='mpirun --allow-run-as-root --oversubscribe -n 2' replay --device cuda --precision fp32 --packing document --batch 5
}

sanitize() {
    compute-sanitizer --tool "$1" --error-exitcode 1 test_parity small 'every_*'
}

# shellcheck source=tests/reference/replay.bash
source "$tests/reference/replay.bash"
export -f learn resume two_cards sanitize replay make_trained_model

# check SECONDS NAME COMMAND...: runs it in a folder of its own, and notes how it went.
check() {
    local limit=$1 name=$2 started=$SECONDS verdict=PASS
    shift 2
    [[ -z ${UNTIMED:-} ]] || limit=0
    mkdir "$name"
    (cd "$name" && timeout --kill-after 2 "$limit" bash -c '"$@"' check "$@") >"$name.output" 2>&1
    case $? in
    0) ;;
    124 | 137) verdict=TIMEOUT ;;
    *) verdict=FAIL ;;
    esac
    printf '%-8s%-28s%4d s\n' "$verdict" "$name" $((SECONDS - started)) | tee -a summary
}

bench=("$PYTHON" "$tests/bench/compare.py" --device cuda --rounds 1 --folder "$work")

check 5 card nvidia-smi
check 60 model-to-replay make_trained_model &
check 60 demo learn
wait

export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((($(nproc) + 3) / 4))}
check 140 operations-fp32 test_parity "$CASES" '*cpu_in_fp32' &
check 140 operations-bf16 test_parity "$CASES" 'every_*bf16' &
check 140 attention test_parity "$CASES" '*attention*' &
check 140 repeatable test_parity "$CASES" 'results_*' &
for tool in memcheck racecheck synccheck; do check 140 "$tool" sanitize "$tool" & done
check 140 steps-fp32 replay --device cuda --precision fp32 --seq-len 200 --batch 2 &
check 140 steps-bf16 replay --device cuda --tolerance 5e-2 --seq-len 200 --batch 2 &
(($(nvidia-smi --list-gpus 2>/dev/null | wc -l) < 2)) || check 140 two-cards two_cards &
check 140 resume resume
wait

# The timings have the machine to themselves.
check 60 speed "${bench[@]}" --alone "${alone[@]}"
check 30 kernels env MCL_CUDA_PROFILE="$work/profile" "${bench[@]}" --alone "${compared[@]}"
check 45 beside-pytorch "${bench[@]}" "${compared[@]}"
check 120 beside-compiled-pytorch "${bench[@]}" --compile "${compared[@]}"

failed=$(grep -cv ^PASS summary)
{
    mcl-train --version
    cat summary
    echo "$failed of $(wc -l <summary) checks failed, in $SECONDS s"
    [[ ! -s profile ]] || printf '\n== each kernel, timed alone\n%s\n' "$(<profile)"
    while read -r _ name _; do printf '\n== %s\n%s\n' "$name" "$(tail -n 80 "$name.output")"; done <summary
} >"$report"
echo "$failed failed; the report is in $report"
((failed == 0))
