#!/usr/bin/env bats
# The command lines of the release's manual, in $RELEASE_PAGES, and of its --help work today, on files that it wrote.

load cases
load ../programs/manual

setup_file() {
    as_release make_corpus
    as_release make_stand_ins
}

setup() {
    start_test
}

# Lists a program's options, with each spelling and choice on a line of its own.
command_lines() {
    local option choices choice value
    while read -r option choices; do
        for choice in $choices; do echo "$option $choice"; done
        [[ -z $choices ]] || continue
        for value in '' 0.5 8 300 1M mlm /dev/null; do
            # With no value, an option that needs one refuses to take --version for it.
            if "$1" "$option" $value --version &>/dev/null; then
                echo "$option $value"
                continue 2
            fi
        done
        fail "$1 $option takes none of the values"
    done < <(MCL_HELP_STYLE=words "$1" --help && "$1" --help | sed -n 's/^  \(-[a-z]\), .*/\1/p')
}

@test "the examples of its --help run" {
    for page in "$RELEASE_PAGES"/man/*.1.scd; do help_examples "$RELEASE_BIN/$(basename "$page" .1.scd)" | each_runs; done
}

@test "the examples of its programs' pages run" {
    for page in "$RELEASE_PAGES"/man/*.1.scd; do code_under EXAMPLES "$page" | each_runs; done
}

@test "its tour and its README's commands run" {
    runs_together "$(code_under 'A TOUR' "$RELEASE_PAGES/man/mcl.7.scd")"
    holds '.[0].id2label | length == 2' here/tuned/config.json
    runs_together "$(grep -E '^ +mcl-' "$RELEASE_PAGES/README.md")"
    assert [ -s here/run/log.jsonl ]
}

# A program checks each value as it reads it, and so before it comes to --version.
@test "every option and choice of its --help is accepted" {
    refused 2 "--packing: .*'neither'" mcl-train --packing neither --version
    for page in "$RELEASE_PAGES"/man/*.1.scd; do
        program=$(basename "$page" .1.scd)
        command_lines "$RELEASE_BIN/$program" >lines
        assert [ "$(wc -l <lines)" -gt 10 ]
        xargs -L 1 sh -c '"$0" "$@" --version >/dev/null' "$program" <lines
    done
}
