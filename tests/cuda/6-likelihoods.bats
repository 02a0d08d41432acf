#!/usr/bin/env bats
# mcl-predict's use of the pre-trained heads, on the emulated GPU.

load ../programs/helpers

@test "guesses and scores are the CPU's" {
    printf 'in a <mask> manner\n<mask> so <mask>\n' >texts
    # Each is the column of numbers, and the options.
    for case in '4 --task fill --top 2' '2 --task score' '2 --task score --score-by detector'; do
        read -r column case <<<"$case"
        read -ra options <<<"$case"
        for device in cpu 'cuda --precision fp32' cuda; do
            read -ra device <<<"$device"
            mcl-predict -q --model "$MODEL" "${options[@]}" --seq-len 16 --micro-batch 4 --device "${device[@]}" texts |
                sed 1d | cut -f"$column" | jq -s .
        done >numbers
        holds 'def off($i): [.[0], .[$i]] | transpose | map(.[1] / .[0] - 1 | fabs) | max; off(1) < 1e-4 and off(2) < 0.1' numbers
    done
}
