REFERENCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

# replay [--NAME VALUE]...: takes three steps from $MODEL on $SHARD, and has check_steps.py replay
# them in PyTorch. --losses and --clip go to both, --tolerance to the replay, the rest to mcl-train.
replay() {
    local both=(--warmup 1 --lr 1e-3) ours=() theirs=()
    while (($#)); do
        case $1 in
        --losses | --clip) both+=("$1" "$2") ;;
        --tolerance) theirs+=("$1" "$2") ;;
        *) ours+=("$1" "$2") ;;
        esac
        shift 2
    done
    mcl-train -q --init "$MODEL" --dropout 0 --steps 3 --seq-len 32 --batch 6 "${both[@]}" "${ours[@]}" \
        --log log --log-every 1 --trace trace -o after "$SHARD" &&
        "${PYTHON:-python3}" "$REFERENCE/check_steps.py" "${both[@]}" "${theirs[@]}" \
            "$MODEL" after trace log
}

# Trains $MODEL on heavy corruption, so that it flags enough for all ten passes to occur.
make_trained_model() {
    mcl-train -q --preset micro --device cpu --steps 700 --pick-rate 0.5 --generator-layers 2 -o "$MODEL" "$SHARD"
}

# replay_heads [OPTION]...: has check_heads.py replay a step of each kind of task, from $MODEL.
replay_heads() {
    local task options
    make_task_files
    for task in classify:classes.csv regress:pairs.tsv tag:tags.conll squad:squad.json; do
        options=(--task "${task%:*}" --train "${task#*:}" --dropout 0 --batch 7 --micro-batch 3 --seq-len 32 "$@")
        tune "${options[@]}" --stop-at 0 -o before 2>/dev/null &&
            tune "${options[@]}" --stop-at 1 --trace trace --log log -o after 2>/dev/null &&
            "${PYTHON:-python3}" "$REFERENCE/check_heads.py" before after trace log || return
    done
}
