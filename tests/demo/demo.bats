#!/usr/bin/env bats

load ../programs/helpers

@test "the demo shows a sequence, learns from context, and is not run twice" {
    demo() { make --no-print-directory -f "$BATS_TEST_DIRNAME/../../recipes/demo.mk"; }
    run -0 demo
    assert_line --partial '[<mask>]'
    assert_line --regexp '^held-out mlm loss +5\.[0-9]+$'
    assert_line --regexp '^unigram entropy +6\.[45]'
    refute_output --partial warning
    assert_line --regexp '^accuracy +[4-9][0-9]\.'
    assert_line --partial 'not a gain'
    holds 'last | .step == 1500 and .losses.mlm <= 5.6 and .rtd_auc >= 0.68' run/log.jsonl
    run -0 demo
    refute_output --partial mcl-train
}
