#!/usr/bin/env bats
# Other people's text and vocabularies, from the folder that $MCL_TEST_DATA names.

load ../programs/helpers

setup() {
    [[ -d ${MCL_TEST_DATA:-} ]] || skip 'MCL_TEST_DATA does not name the folder of test data'
    cd "$BATS_TEST_TMPDIR" || return
    books=$MCL_TEST_DATA/text
}

# same_ids VOCABULARY FILE [OPTION]...: standard input is the file's text, as spm_encode needs it.
same_ids() {
    spm_encode --model "$1" --output_format id | grep . >expected
    mcl-tokenize -q --vocab "$1" --documents line --format ids "${@:2}" | cmp - expected
    mcl-tokenize -q --vocab "$1" "${@:2}" | mcl-tokenize --decode --format ids | tr ' ' '\n' |
        cmp - <(tr ' ' '\n' <expected)
}

@test "ids equal spm_encode's, with a learned vocabulary and with XLNet's" {
    mcl-tokenize -q --learn --sample-bytes 2M -o learned.model "$books"/wikipedia-*
    for vocabulary in learned.model "$MCL_TEST_DATA/vocab/xlnet-cased.model"; do
        for file in "$books"/wikipedia-*; do
            gunzip <"$file" | grep -avE '^(<doc .*|</doc)>$' | same_ids "$vocabulary" "$file"
        done
        tail -c +4 "$books/pride-and-prejudice.txt" | tr -d '\r' |
            same_ids "$vocabulary" "$books/pride-and-prejudice.txt"
        iconv -f latin1 -t utf-8 "$books/katrine-latin1.txt" | tr -d '\r' |
            same_ids "$vocabulary" "$books/katrine-latin1.txt" --encoding latin1
    done
}

@test "Wikipedia gives a document an article" {
    encode "$books/wikipedia-train.txt.gz" | mcl-tokenize --info --format json | holds '.[0].documents == 1321'
    encode "$books/wikipedia-valid.txt.gz" | mcl-tokenize --info --format json | holds '.[0].documents == 91'
}

@test "the Latin-1 book is refused at line 109" {
    refused 1 'katrine-latin1.txt:109: .*--encoding' encode -o shard "$books/katrine-latin1.txt"
}

@test "XLNet's vocabulary masks with 6, and one with no mask piece gets one" {
    masks() {
        train --steps 1 --trace trace -o model shard
        holds "map(select(.pass == \"mlm\") | .input[.positions[]]) | unique == [$1]" trace
    }
    is_silent mcl-tokenize -q --vocab "$MCL_TEST_DATA/vocab/xlnet-cased.model" -o shard "$books/wikipedia-valid.txt.gz"
    masks 6
    says 'appended .*<mask>' mcl-tokenize --vocab "$MCL_TEST_DATA/vocab/no-mask-piece.model" -o shard "$books/wikipedia-valid.txt.gz"
    masks 1001
}
