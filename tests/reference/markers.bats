#!/usr/bin/env bats

load ../programs/helpers

@test "added tokens get the tokenizers library's ids, as imported and as exported" {
    mcl-ckpt export -q "$MODEL" -o plain
    run -0 --separate-stderr "${PYTHON:-python3}" "$BATS_TEST_DIRNAME/check_markers.py" plain
    assert_output --regexp '^OK: the ids of [0-9]{4} lines agree$'
}
