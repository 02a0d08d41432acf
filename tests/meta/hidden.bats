#!/usr/bin/env bats
# Each test hides a failure where plain bash, cmp or jq would miss it, and so must fail: see all_fail.sh.

load ../programs/checks

@test "in a pipe" { false | cat; }
@test "in an argument" { assert_equal "$(false)" ''; }
@test "in a condition's argument" { [ "$(echo 1; false)" = 1 ]; }
@test "in a loop's list" { for _ in $(false); do :; done; }
@test "in a process substitution" { cmp <(false) <(false); }
@test "in a process substitution, after the right output" { same_bytes <(echo a) <(echo a; false); }
@test "in a command, and a little later in its process substitutions" { false <(sleep 0.002; false) <(sleep 0.005; false) <(false); }
@test "the same nothing" { same_bytes /dev/null /dev/null; }
@test "other bytes than nothing" { other_bytes <(echo a) /dev/null; }
@test "other bytes than a missing file" { other_bytes absent <(echo a); }
@test "no match in nothing" { lacks a /dev/null; }
@test "a match" { lacks a <(echo a); }
@test "no JSON" { holds true /dev/null; }
@test "a missing field is less" { holds '.[0].a < 1' <<<'{}'; }
@test "a missing field is at most" { holds '.[0].a <= 1' <<<'{}'; }
@test "a missing field is exceeded" { holds '.[0].a > .[0].b' <<<'{"a": 1}'; }
@test "text is at least a number" { holds '.[0] >= 1' <<<'"a"'; }
@test "NaN is less" { holds 'nan < .[0]' <<<1; }
@test "two missing fields are equal" { holds '.[0].a == .[0].b' <<<'{}'; }
@test "all of nothing" { holds '.[0] | all(. == 1)' <<<'[]'; }
@test "only the last answer is true" { holds '.[] == 2' <<<'1 2'; }
@test "an answer that is not false" { holds 'length' <<<1; }
