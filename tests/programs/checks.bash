# Checks that cannot pass on a failed command or on no data. tests/meta shows that they fail when they should.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

# So a reader must take all of a pipe: use `sed -n 1p`, not `head -1`, and no `grep -q`.
set -o pipefail

STRICT_JQ=$(<"${BASH_SOURCE[0]%/*}/strict.jq")

# Every setup() begins with this. The test gets an empty folder of its own, and fails if a command fails within
# $(...) or <(...), whose statuses bash drops. A job that may fail in the background is started as `... || exit &`.
start_test() {
    cd "$BATS_TEST_TMPDIR" || return
    trap 'bats_error_trap; stop_hearing; exit 1' USR2
    trap 'bats_error_trap $?; fail_from_subshell "$_"' ERR
}

# Once a test is failing, another exit would cut off bats before its verdict.
stop_hearing() {
    trap '' USR2
}

# SIGPIPE only means that the reader had seen enough.
fail_from_subshell() {
    [[ $BASHPID != "$$" || $- != *e* ]] || stop_hearing
    ((BASHPID != $$ && $1 != 128 + 13)) || return 0
    echo "a command failed in a subshell with status $1, on line ${BASH_LINENO[0]} in ${FUNCNAME[1]}" >&2
    kill -USR2 $$
}

setup() {
    start_test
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

# holds FILTER [FILE]...: there are JSON lines, and of them, taken as one array, jq's filter gives just `true`.
# Null equals null only in a filter that names it.
holds() {
    local verdict expects_null=false
    [[ $1 != *null* ]] || expects_null=true
    verdict=$(jq --slurp --argjson expects_null $expects_null "$STRICT_JQ length > 0 and [$1] == [true]" "${@:2}" || echo error)
    [[ $verdict == true ]] || fail "not true: $*"
}

# Calls COMMAND... with a copy of FILE, which may be - or a pipe, and must not be empty.
with_content() {
    local copy status=0
    copy=$(mktemp -p "$BATS_SUITE_TMPDIR") || return
    if cat -- "$1" >"$copy" && [[ -s $copy ]]; then "${@:2}" "$copy" || status=$?; else status=2; fi
    rm "$copy"
    return $status
}

# same_bytes FILE FILE: and some.
same_bytes() {
    with_content "$1" cmp -- "$2" || fail "empty, or not the same: $*"
}

# other_bytes FILE FILE: both have some, and they differ.
other_bytes() {
    local status=0
    with_content "$1" with_content "$2" cmp --silent || status=$?
    ((status == 1)) || fail "empty, or the same: $*"
}

# lacks PATTERN FILE: the file has something, and no match of the extended regular expression.
lacks() {
    local status=0
    with_content "$2" grep -aE -m3 -o -e "$1" || status=$?
    ((status == 1)) || fail "$2 is empty, or has $1"
}

# wait_until COMMAND...: for a minute, or $PATIENCE seconds.
wait_until() {
    local tries
    for ((tries = 20 * ${PATIENCE:-60}; tries >= 0; tries--)); do
        "$@" && return
        sleep 0.05
    done
    fail "never true: $*"
}
