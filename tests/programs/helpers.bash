# What the tests of the programs share.

# shellcheck source=tests/programs/checks.bash
source "${BASH_SOURCE[0]%/*}/checks.bash"

export LC_ALL=C.UTF-8

# Made once for the whole suite by make_corpus.
TEXT=$BATS_SUITE_TMPDIR/glosses.txt
VOCAB=$BATS_SUITE_TMPDIR/vocab.model
SHARD=$BATS_SUITE_TMPDIR/corpus.shard
HELD_OUT=$BATS_SUITE_TMPDIR/held-out.shard
MODEL=$BATS_SUITE_TMPDIR/model.ckpt

TINY=(--preset micro --hidden 16 --ffn 32 --seq-len 16 --batch 4 --threads 1 --device cpu)

make_text() {
    sed -n 's/^[0-9][^|]*| //p' "${WORDNET:-/usr/share/wordnet}/data.adv" >"$TEXT"
}

make_corpus() {
    make_text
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

flip_byte() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# The folder's names, hidden ones too, on one line. Bats keeps files of its own there.
listing() {
    find "${1:-.}" -mindepth 1 -maxdepth 1 ! -name 'separate-stderr-*' -printf '%f\n' | LC_ALL=C sort | xargs
}

# The least cosine between the rows of two tables of vectors.
least_cosine() {
    paste "$1" "$2" | awk 'NR > 1 { n = NF / 2; ab = aa = bb = 0
        for (i = 2; i <= n; i++) { ab += $i * $(i + n); aa += $i * $i; bb += $(i + n) ^ 2 }
        cosine = ab / sqrt(aa * bb); if (NR == 2 || cosine < least) least = cosine } END { printf "%.7f\n", least }'
}

tune() {
    ${LAUNCH:-} mcl-finetune -q --model "$MODEL" --threads 1 --device cpu "$@"
}

# A hundred, or $EXAMPLES, made-up examples of each kind of task, from the glosses.
make_task_files() {
    tr -cs 'a-z\n' ' ' <"$TEXT" |
        awk -v count="${EXAMPLES:-100}" 'NF >= 4 && NF <= 12 && !seen[$1 $2 $3]++ && ++n <= count { $1 = $1; print }' >glosses
    awk 'BEGIN { print "text,label" } { print $0 "," (NF > 8 ? "long" : "short") }' glosses >classes.csv
    awk 'BEGIN { print "text1\ttext2\tscore" } { print $0 "\t" $2 "\t" 100 + 10 * NF }' glosses >pairs.tsv
    awk '{ for (i = 1; i <= NF; i++) print $i, (length($i) > 6 ? "B-LONG" : length($i) < 3 ? "B-SHORT" : "O"); print "" }' \
        glosses >tags.conll
    jq -Rn '{data: [{paragraphs: [[inputs] | to_entries[] | (.value | split(" ")) as $words | {context: .value, qas: [{
        id: "q\(.key)", question: "after \($words[0])", answers: (if .key % 5 == 0 then [] else
        [{text: ($words[1:3] | join(" ")), answer_start: ($words[0] | length + 1)}] end)}]}]}]}' glosses >squad.json
}

# Those, and rows with several labels or none, and triplets whose positive has some of the anchor's words.
make_everyday_files() {
    make_task_files
    jq -Rc '{text: ., labels: [if test("a") then "has" else empty end, if length > 45 then "long" else empty end,
        if test(" of ") then "of" else empty end]}' glosses >labels.jsonl
    jq -Rnc '[inputs] as $all | range($all | length) | {anchor: $all[.], positive: ($all[.] | split(" ")[2:4] | join(" ")), negative: $all[. - 1][:12]}' \
        glosses >triplets.jsonl
}

# The long words of a gloss are its present keyphrases, and its length is the absent one.
make_phrase_file() {
    make_task_files
    jq -Rc 'split(" ") as $words | {id: "d\(input_line_number)", title: ($words[:2] | join(" ")), abstract: ($words[2:] | join(" ")),
        keyphrases: ([$words[] | select(length > 6)] + [$words[1:3] | join(" ")] + [if ($words | length) > 8 then "very long" else "so" end])}' \
        glosses >phrases.jsonl
}

# make_generator [OPTION]...: leaves a model that has learnt a little of those in `generator`.
make_generator() {
    make_phrase_file
    tune --task keyphrase --train phrases.jsonl --target-len 56 --epochs 6 --lr 2e-3 "$@" -o generator 2>/dev/null
}

# Open MPI, on this machine alone. A count of ranks is to follow.
export MPIRUN='mpirun --allow-run-as-root --oversubscribe --quiet --bind-to none --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -n'

# A small model of each kind of task, named after it, beside make_everyday_files' files.
make_everyday_models() {
    make_everyday_files
    tune --task classify --train classes.csv --epochs 5 --lr 5e-3 -o classify
    tune --task regress --train pairs.tsv --epochs 2 --lr 5e-3 -o regress
    tune --task multilabel --train labels.jsonl --epochs 5 --lr 5e-3 --dev-fraction 0.3 -o multilabel
    tune --task tag --train tags.conll --epochs 10 --lr 5e-3 -o tag
    tune --task embed --train triplets.jsonl --epochs 1 -o embed
    tune --task squad --train squad.json --epochs 1 -o squad
} 2>/dev/null
