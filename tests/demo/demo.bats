#!/usr/bin/env bats

load ../programs/helpers

@test "the demo shows a sequence, fills a blank, learns more with pre-training than without, and is not run twice" {
    demo() { make --no-print-directory -f "$BATS_TEST_DIRNAME/../../recipes/demo.mk"; }
    run -0 demo
    assert_line --partial '[<mask>]'
    assert_line --regexp '^held-out mlm loss [45]\.[0-9]+, against 6\.[45]'
    refute_output --partial warning
    assert_line --regexp '^ +America '
    holds '.[0] > 40 and .[0] > .[1] + 3' soup.score untrained.score
    holds 'last | .step == 1500 and .losses.mlm <= 5.6 and .rtd_auc >= 0.68' run/log.jsonl
    mcl-ckpt info --format json soup.ckpt | holds '.[0].soup.ingredients | length == 2'
    run -0 demo
    refute_output --partial mcl-train
}
