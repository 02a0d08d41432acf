#!/usr/bin/env bats
# Which prediction is for which row, and what mcl-eval says besides its scores.

load helpers

setup() {
    start_test
    printf '%s\n' id,text,label a7,fine,ok b2,cracked,fraud c5,late,ok d1,=1+1,fraud >gold.csv
}

score() {
    mcl-eval -q --task classify --gold gold.csv "$@"
}

# accuracy_is NUMBER LINE...: with no warning.
accuracy_is() {
    run -0 score --metric accuracy <(printf '%s\n' "${@:2}")
    assert_output "$1"
}

@test "rows are matched by an index, an id or their text, wherever that column is" {
    accuracy_is 100 ,index,prediction 0,3,fraud 1,2,ok 2,1,fraud 3,0,ok
    accuracy_is 100 text,index,prediction 0,3,fraud 1,2,ok 2,1,fraud 3,0,ok
    accuracy_is 100 prediction,index fraud,3 ok,2 fraud,1 ok,0
    accuracy_is 100 id,prediction b2,fraud a7,ok d1,fraud c5,ok
    accuracy_is 100 label,ID fraud,b2 ok,a7 fraud,d1 ok,c5
    accuracy_is 100 index,id,prediction 0,b2,fraud 1,a7,ok 2,d1,fraud 3,c5,ok
    accuracy_is 100 text,prediction cracked,fraud fine,ok =1+1,fraud late,ok
    accuracy_is 75 '{"prediction": "ok", "id": "b2"}' '{"prediction": "ok", "id": "a7"}' \
        '{"prediction": "fraud", "id": "d1"}' '{"prediction": "ok", "id": "c5"}'
}

@test "an index of the user's own does not reorder rows whose texts are the gold's" {
    accuracy_is 100 index,text,prediction 3,fine,ok 2,cracked,fraud 1,late,ok 0,=1+1,fraud
}

@test "ids that are unknown, repeated or missing are an error" {
    refused 1 ':3: no row of the gold has this id' score <(printf '%s\n' id,prediction b2,ok zz,ok d1,ok c5,ok)
    refused 1 ':3: this id is repeated' score <(printf '%s\n' id,prediction b2,ok b2,ok d1,ok c5,ok)
    refused 1 'has 1 prediction for 4 rows' score <(printf '%s\n' id,prediction b2,ok)
    refused 1 ':4: index 1 is repeated' score <(printf '%s\n' prediction,index ok,0 ok,1 ok,1 ok,2)
}

@test "a doubt about the matching names --match, which settles it" {
    printf '%s\n' ,prediction 3,fraud 2,ok 1,fraud 0,ok >guesses
    says '--match order or --match number' score guesses
    assert_equal "$(score --metric accuracy --match number guesses 2>&1)" 100
    assert_equal "$(score --metric accuracy --match order guesses 2>&1)" 0
    printf '%s\n' index,label 1,ok 0,fraud >gold.csv
    printf '%s\n' index,prediction 0,fraud 1,ok >guesses
    says '--match number or --match index' score guesses
    assert_equal "$(score --metric accuracy --match index guesses 2>&1)" 100
    printf '%s\n' index,label 20,ok 10,fraud >gold.csv
    accuracy_is 100 index,prediction 10,fraud 20,ok
}

@test "a binary F1 names its class, --positive chooses it, and JSON has every class" {
    printf '%s\n' prediction ok ok ok ok >guesses
    run -0 score guesses
    assert_line --regexp '^f1 +66.67 +of the class ok$'
    says "f1 is of the class 'ok'; --positive" score --metric f1 guesses
    assert_equal "$(score --positive fraud --metric f1 guesses)" 0
    score --format json guesses | holds '.[0] | .positive == "ok" and .classes.ok.precision == 50 and
        .classes.fraud == {precision: 0, recall: 0, f1: 0, gold: 2, predicted: 0}'
    refused 2 "--positive: expected one of fraud, ok, not 'spam'" score --positive spam guesses
    printf '%s\n' prediction ok fraud spam ok | score --positive fraud --format json | holds '.[0] | .precision == 100 and .recall == 50'
}

@test "--errors lists the wrong rows, whose text stays text" {
    printf '%s\n' id,prediction d1,ok a7,ok b2,fraud c5,ok >guesses
    score --errors wrong.jsonl -o scores guesses
    holds '. == [{index: 3, gold: "fraud", prediction: "ok", id: "d1", text: "=1+1"}]' wrong.jsonl
    score --errors wrong.csv -o scores guesses
    assert_equal "$(<wrong.csv)" $'index,gold,prediction,id,text\n3,fraud,ok,d1,\'=1+1'
    refused 2 'errors' score --errors gold.csv guesses
    printf 'index\ttext\tscore\n0\ta\t1\n1\tb\t-2\n' >gold.tsv
    printf '1.0\n3\n' | mcl-eval -q --task regress --gold gold.tsv --errors wrong -o scores
    assert_equal "$(<wrong)" $'index\tgold\tprediction\tinput_index\ttext\n1\t-2\t3\t1\tb'
}

@test "MNLI's split is that of its genres, or of --split, and a path alone gets a warning" {
    split() { printf 'neutral\nentailment\n' | mcl-eval -q --task mnli --format json --gold "$@"; }
    mkdir mismatched
    printf 'genre\tsentence1\tsentence2\tgold_label\nslate\ta\tb\tneutral\ntravel\tc\td\tentailment\n' >mismatched/dev.tsv
    split mismatched/dev.tsv | holds '.[0].split == "matched"'
    split <(sed 's/slate/oup/; s/travel/letters/' mismatched/dev.tsv) | holds '.[0].split == "mismatched"'
    cut -f2- mismatched/dev.tsv >mismatched/dev_matched.tsv
    says 'took it for the matched split.*--split' split mismatched/dev_matched.tsv
    run -0 split mismatched/dev_matched.tsv --split mismatched
    holds '.[0].split == "mismatched"' <<<"$output"
}
