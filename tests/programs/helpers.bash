# What the tests of the programs share. Each test runs in an empty folder of its own.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

export LC_ALL=C.UTF-8

# Made once for the whole suite by make_corpus.
TEXT=$BATS_SUITE_TMPDIR/glosses.txt
VOCAB=$BATS_SUITE_TMPDIR/vocab.model
SHARD=$BATS_SUITE_TMPDIR/corpus.shard
HELD_OUT=$BATS_SUITE_TMPDIR/held-out.shard
MODEL=$BATS_SUITE_TMPDIR/model.ckpt

TINY=(--preset micro --hidden 16 --ffn 32 --seq-len 16 --batch 4 --threads 1 --device cpu)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

make_corpus() {
    sed -n 's/^[0-9][^|]*| //p' "${WORDNET:-/usr/share/wordnet}/data.adv" >"$TEXT"
    mcl-tokenize -q --learn --vocab-size 600 -o "$VOCAB" "$TEXT"
    mcl-tokenize -q --vocab "$VOCAB" --documents line --holdout 0.02 \
        --holdout-output "$HELD_OUT" -o "$SHARD" "$TEXT"
    train --steps 2 --lr 1e-5 --dropout 0.1 -o "$MODEL" "$SHARD"
}

# $LAUNCH is a command to start it with, such as mpirun.
train() {
    ${LAUNCH:-} mcl-train -q "${TINY[@]}" "$@"
}

encode() {
    mcl-tokenize -q --vocab "$VOCAB" "$@"
}

# The documents that standard input, or the files, come to.
documents() {
    encode "$@" | mcl-tokenize --decode
}

# refused STATUS PATTERN COMMAND...: it exits so, with just one line, which matches. A program
# that dies frees nothing, so a sanitizer is not to count that as a second line.
refused() {
    local expected=$1 pattern=$2
    shift 2
    LSAN_OPTIONS=detect_leaks=0 run --separate-stderr "$@"
    assert_equal "$status: $stderr" "$expected: $stderr"
    assert_equal "${#stderr_lines[@]}: $stderr" "1: $stderr"
    assert_regex "$stderr" "^mcl-[a-z]+: .*$pattern"
}

# says PATTERN COMMAND...: it succeeds, and says so on standard error.
says() {
    local pattern=$1
    shift
    run --separate-stderr "$@"
    assert_success
    assert_regex "$stderr" "$pattern"
}

is_silent() {
    run "$@"
    assert_success
    assert_output ''
}

# holds FILTER [FILE]: jq finds the filter true of the JSON lines, taken as one array.
holds() {
    jq --exit-status --slurp "$@" >/dev/null || fail "not true: $*"
}

flip_byte() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# wait_until COMMAND...
wait_until() {
    for _ in {1..1200}; do
        "$@" && return
        sleep 0.05
    done
    fail "never true: $*"
}

# The folder's names, hidden ones too, on one line. Bats keeps files of its own there.
listing() {
    find "${1:-.}" -mindepth 1 -maxdepth 1 ! -name 'separate-stderr-*' -printf '%f\n' | LC_ALL=C sort | xargs
}

tune() {
    ${LAUNCH:-} mcl-finetune -q --model "$MODEL" --threads 1 --device cpu "$@"
}

# A hundred made-up examples of each kind of task, from the glosses.
make_task_files() {
    tr -cs 'a-z\n' ' ' <"$TEXT" | awk 'NF >= 4 && NF <= 12 && !seen[$1 $2 $3]++ && ++n <= 100 { $1 = $1; print }' >glosses
    awk 'BEGIN { print "text,label" } { print $0 "," (NF > 8 ? "long" : "short") }' glosses >classes.csv
    awk 'BEGIN { print "text1\ttext2\tscore" } { print $0 "\t" $2 "\t" 100 + 10 * NF }' glosses >pairs.tsv
    awk '{ for (i = 1; i <= NF; i++) print $i, (length($i) > 6 ? "B-LONG" : length($i) < 3 ? "B-SHORT" : "O"); print "" }' \
        glosses >tags.conll
    jq -Rn '{data: [{paragraphs: [[inputs] | to_entries[] | (.value | split(" ")) as $words | {context: .value, qas: [{
        id: "q\(.key)", question: "after \($words[0])", answers: (if .key % 5 == 0 then [] else
        [{text: ($words[1:3] | join(" ")), answer_start: ($words[0] | length + 1)}] end)}]}]}]}' glosses >squad.json
}

# Open MPI, on this machine alone. A count of ranks is to follow.
export MPIRUN='mpirun --allow-run-as-root --oversubscribe --quiet --bind-to none --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -n'
