#!/usr/bin/env bats
# Keyphrases: scores against their authors' results, and the generator against PyTorch in float64.

load ../programs/helpers
load replay

needs_expected() {
    [[ -d ${MCL_TEST_DATA:-} ]] || skip 'MCL_TEST_DATA does not name the folder of test data'
    expected=$MCL_TEST_DATA/keyphrase/expected
}

@test "keyphrase scores are their authors', in all and for each document" {
    needs_expected
    for folder in edge:spaces inspec-catseqtg:spaces inspec-tfidf:split; do
        "${PYTHON:-python3}" "$REFERENCE/check_keyphrase_scores.py" "$expected/${folder%:*}" --words "${folder#*:}"
    done
}

@test "stems are NLTK's, and rewards their authors'" {
    needs_expected
    gunzip <"$expected/stems.tsv.gz" >stems
    cut -f1 stems | "$PHRASE_FACTS" | same_bytes - <(cut -f2 stems)
    "$PHRASE_FACTS" <"$expected/rewards.jsonl" | cat - "$expected/rewards.jsonl" |
        holds 'map(.FG + .adaptive_F1) | length == 18 and ([.[:9], .[9:] | add] | transpose | all(.[0] - .[1] | fabs < 1e-12))'
}

@test "the likelihood, soft exclusion, masks and both rewards give PyTorch's losses, gradients and updates" {
    replay_keyphrases
}

@test "decoding with a cache gives the tokens of PyTorch with none" {
    check_decoding
    check_decoding --sparse lead=2,window=1,top=2 --chunk 9 --relative-attention
}

@test "a sample's advantages are its rewards less the greedy target's" {
    make_generator
    for reward in fg:FG f1:adaptive_F1; do
        tune --model generator --task keyphrase --train phrases.jsonl --reward "${reward%:*}" --stop-at 2 --trace trace -o model
        jq -c '.phrases | {gold, sampled}, {gold, sampled: .likeliest}' trace | "$PHRASE_FACTS" | jq -c ".${reward#*:}" |
            paste - - <(jq -c .targets.advantages trace) | tr '\t' , | sed 's/.*/[&]/' |
            holds 'any(.[2] != [0, 0]) and all(.[] | transpose[]; .[0] - .[1] - .[2] | fabs < 1e-8)'
    done
}
