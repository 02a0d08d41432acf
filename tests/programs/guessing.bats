#!/usr/bin/env bats
# How a table's layout, header and columns are found, and what is said where that is in doubt.

load helpers

# embed ARGUMENT...: all its messages are in the file said.
embed() {
    mcl-predict --model "$MODEL" --task embed --threads 1 --device cpu "$@" 2>said
}

# learn TASK FILE ARGUMENT...: reads the file for training, likewise.
learn() {
    mcl-finetune --model "$MODEL" --threads 1 --device cpu --epochs 0 -o model --task "$1" --train "${@:2}" 2>said
}

said() {
    assert_regex "$(<said)" "$1"
}

# It said that, and had no doubt.
said_only() {
    said "$1"
    lacks warning said
}

has_labels() {
    assert_equal "$(mcl-ckpt info --format json model | jq -r '.task.labels | join(" ")')" "$1"
}

@test "lines of prose are not split at their commas" {
    printf 'Hello, my card has not arrived\nGood, my pin is blocked\nHelp, I cannot pay\n' >lines.txt
    embed --delimiter none --header no lines.txt >whole
    embed lines.txt | same_bytes - whole
    said_only 'lines.txt: a text a line, no header, 1 column, 3 rows; text: 0'
    embed -q <lines.txt | same_bytes - whole
    said 'warning: standard input: took each line for one text.* --delimiter comma'
    for lines in 'I paid 1,200 for it\nIt was 3,000 too much\n' 'Question, is it open\nWell, it was\n' 'It came; I left\nNo; never\n'; do
        printf '%b' "$lines" >lines.txt
        embed lines.txt >vectors
        said_only 'a text a line, no header, 1 column, 2 rows'
    done
}

@test "a name, a header or a column of labels makes lines a table, and the rest is a doubt" {
    printf 'my card,card\nmy pin,pin\nno card,card\n' >rows.txt
    embed rows.txt >vectors
    said_only 'CSV, no header, 2 columns, 3 rows; text: 0'
    printf 'Hello, my card has not arrived\nGood, my pin is blocked\nGood, I cannot pay\n' >prose.csv
    embed -q prose.csv >vectors
    said 'split each line at its commas.* --delimiter none'
    sed 1itext prose.csv >headed.csv
    embed headed.csv >whole
    said_only 'a text a line, a header, 1 column, 3 rows'
    sed '2,$s/.*/"&"/' headed.csv | embed | same_bytes - whole
    printf 'one;1,x\ntwo;1,y\nsix;2,x\n' >both.csv
    learn classify both.csv -q
    said 'commas split it as evenly as semicolons do; say --delimiter'
}

@test "an unfamiliar header is a doubt that --header settles" {
    printf 'Satz;Klasse\nDas Paket kam schnell;gut\nDer Deckel war kaputt;schlecht\nAlles wie bestellt;gut\n' >de.csv
    learn classify de.csv -q
    said "took 'Satz;Klasse' for data.* --header yes"
    embed -q de.csv >vectors
    said "took 'Satz;Klasse' for data"
    learn classify de.csv --header yes
    said_only 'CSV with semicolons, a header, 2 columns, 3 rows; text: Satz; label: Klasse'
    has_labels 'gut schlecht'
    sed -i '1s/Satz/Was haben unsere Kunden in diesem Monat geschrieben?/' de.csv
    learn classify de.csv -q
    said "only the first row has the class 'Klasse'.* --header yes"
}

@test "a title is passed over, though it holds the delimiter or a column's name" {
    for title in 'Orders, March\n' 'Orders,March' 'Review, March\n' 'Text' 'Orders, March, all\nby the shop\n'; do
        printf '%b\ntext,label\nmy card,card\nmy pin,pin\n' "$title" >titled.csv
        learn classify titled.csv
        said 'a header, 2 columns, 2 rows; text: text; label: label'
        said 'above the header for a title'
    done
    printf 'Orders, March\n\nSatz,Note\nmy card,1\nmy pin,2\n' >titled.csv
    learn classify titled.csv
    has_labels '1 2'
}

@test "a column that an option names settles the header, and a header that comes again is no row" {
    printf 'Satz,x\nmy card,x\nmy pin,x\n' >rows.csv
    embed --text Satz rows.csv >vectors
    said_only 'a header, 2 columns, 2 rows; text: Satz'
    printf 'text,label\nmy card,card\nmy pin,pin\n' >part.csv
    cat part.csv part.csv >joined.csv
    learn classify joined.csv
    said 'passed over 1 row like the header'
    has_labels 'card pin'
}

@test "pairs go by their usual names" {
    printf 'my card\thas not arrived\nmy card\tis good\n' >rows
    embed --header no --text 0,1 rows >pair
    for names in query,passage question,context premise,hypothesis text_a,text_b sentence1,sentence2 text,text_pair Text,Text_B; do
        tr , '\t' <<<$names | cat - rows | embed | same_bytes - pair
        said_only "text: ${names/,/, }"
    done
    printf 'question,answer\nis it open,yes\nis it shut,no\n' >answers.csv
    learn classify answers.csv
    said_only 'text: question; label: answer'
}

@test "text that is left unread is a doubt, unless --text chose" {
    printf 'title,text,label\nOn my new card,It has not come.,1\nOn my old pin,It is blocked.,0\n' >rows.csv
    learn classify rows.csv -q
    said "the text in column 'title' is not read; choose with --text"
    learn classify rows.csv --text text
    said_only 'text: text'
    printf 'text,text_b\nis it open,yes\n' | mcl-predict -q --model model >guesses 2>said
    said "the text in column 'text_b' is not read"
    echo '{"text": ["my", "card"]}' | embed -q >vectors
    said "took the lists or objects in 'text' for text"
    printf 'text,label,label\na,1,0\nb,0,1\n' >twice.csv
    learn classify twice.csv -q
    said "columns 1 and 2 are both 'label'.* --label"
}

@test "labels that cannot be meant for classes" {
    printf 'text,label\na,0\nb,1\nc,-1\nd,1\ne,0\n' >rows.csv
    learn classify rows.csv -q
    said "took '-1' for a class.* --skip-label -1"
    learn classify rows.csv --skip-label -1
    said "skipped 1 row with the label '-1'"
    has_labels '0 1'
    learn classify rows.csv --skip-label none
    said_only '3 labels'
    learn classify <(sed s/,0/,-1/ rows.csv)
    said_only '2 labels'
    learn classify <(sed s/-1/-/ rows.csv) -q
    said "took '-' for a class"
    learn classify <(sed 's/-1/"0,1"/' rows.csv) -q
    said "took the list '0,1' for one class; this task is not multi-label"
    learn classify <(printf '{"text": "a", "labels": %s}\n' [0] [0,1] [0]) -q
    said "took the list '.0,1.' for one class"
    learn classify rows.csv --text label --label text -q
    said 'has 5 classes in 5 rows; is --label the right column'
}

@test "ids that are taken for several labels, and lemmas for tags, get a warning" {
    seq 20 | awk '{ print "my card\t" $1 % 3 "," 3 + $1 % 2 "\tid" $1 }' >rows.tsv
    learn multilabel rows.tsv --header no --text 0 --label 2 -q
    said 'hardly any of its 20 labels is in two rows; is --label the right column'
    learn multilabel rows.tsv --header no --text 0 --label 1
    said_only 'with 5 labels'
    seq 1200 | awk '{ print "card lemma" $1 " tag" $1 % 200 } $1 % 10 == 0 { print "" }' >words.conll
    learn tag words.conll --label 1 -q
    said 'has 1,200 tags in 120 sentences; is --label the right column'
    learn tag words.conll --label 2
    said_only 'with 200 labels'
}

@test "a total, a stray full stop and a label that is a column's name are doubts too" {
    printf 'id,text,score\n1,my card,2\n2,my pin,3\n' >rows.csv
    learn regress <(cat rows.csv && echo Total,,5) -q
    said ':4: has a label but no text'
    learn regress <(cat rows.csv && echo ,Total,5) -q
    said ':4: took the last row for an example'
    learn classify <(printf 'text,label\na,yes\nb,yes.\nc,no\nd,no\n') -q
    said "took 'yes.' for two classes"
    learn classify <(printf 'Has my new card been sent?,question\nSend it.,order\nThanks.,other\nGo.,order\n') -q
    said "for the header; .* --header no"
}

@test "1.200 and 1,200 go by the other numbers, with a warning that --decimal settles" {
    has_range() { assert_equal "$(mcl-ckpt info --format json model | jq -c .task.range)" "$1"; }
    printf 'text;label\nmy card;950\nmy pin;1.200\nhello;12.500\nhelp;7,5\n' >prices.csv
    learn regress prices.csv -q
    said 'prices.csv:3: took 1.200 for 1200; say --decimal'
    has_range '[7.5,12500]'
    learn regress prices.csv --decimal comma
    said_only '4 rows'
    sed -i '$d' prices.csv
    learn regress prices.csv -q
    said 'prices.csv:3: took 1.200 for 1.2; say --decimal'
    printf 'text\tlabel\na\t1,200\nb\t-1,234,567\n' >plain.tsv
    learn regress plain.tsv --decimal point
    has_range '[-1234567,1200]'
    printf 'text\tlabel\na\t1.234,5\nb\t−2 000\n' >marks.tsv
    learn regress marks.tsv
    said_only '2 rows'
    has_range '[-2000,1234.5]'
}
