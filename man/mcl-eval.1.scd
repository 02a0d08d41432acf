mcl-eval(1) "MCL toolkit"

# NAME

mcl-eval - score predictions, and sum up runs

# SYNOPSIS

*mcl-eval --task* _TASK_ *--gold* _FILE_ [_OPTION_]... [_PREDICTIONS_]++
*mcl-eval --summary* [_RESULTS_]...

# DESCRIPTION

Scores anybody's predictions, in the forms that *mcl-predict*(1) writes, against
a labelled file (*mcl-data*(5)). Predictions that are too few, too many,
repeated or not finite are an error.

Scores are percentages. The text form adds a 95% bootstrap interval of the
headline score, a table of the classes or entity types, and a confusion matrix
or, past 12 classes, the commonest confusions. The JSON form has each one's
figures under *classes*, *labels* or *types*.

*classes*
	*accuracy*, *f1*, *precision*, *recall*, *macro_f1* and *matthews*. The
	headline is accuracy, and for cola matthews. With two classes, f1, precision
	and recall are the positive class's, which is named (*positive* in JSON): the
	later in sorted order, unless the earlier is called 1, true, yes, positive or
	pos. With more they are macro averages. *--positive* chooses the class, of any
	number.

*multilabel*
	*f1_macro*, the headline, is the mean over the labels that are in the gold or
	predicted, and *f1_micro* is of all together. Precision and recall have both forms
	too. *accuracy* is the share of rows that have just their own labels.

*numbers*
	*spearman*, the headline, with mean ranks for ties; and *pearson*. A
	correlation with a constant is 0, with a warning.

*tags*
	*f1*, the headline, *precision* and *recall* of entities, which need their
	exact span and type; an I- that follows nothing of its type opens one, as in
	conlleval and seqeval. *accuracy* is of words. A tag with no such letter is an
	entity of one word, with a warning unless all are like parts of speech.

*squad*
	The keys of the official SQuAD 2.0 script, with *f1* as the headline. The best
	thresholds need *--null-scores*. F1 counts words between spaces, so in Chinese,
	Japanese or Thai it gives nothing for part of an answer, and there is a warning.
	With *--overlap* characters, each character of such a script is a word, and all
	punctuation is left out. The articles that are left out are always English.

*keyphrase*
	The groups *present*, *absent* and *all*, as KEYPHRASES describes. The headline
	is *present.F1@M*, and *--metric* takes such names.

*--errors* lists each wrong row with the gold's other columns, each wrong word with
the ten on either side, each question that is not answered exactly, or each
document's missed and wrong keyphrases.

*--summary* reads results of *--format json*, and prints each task's median and
spread over its runs. If they cover GLUE it adds the paper's average of nine
medians: both MNLI splits, and no WNLI. An MNLI result's split is that of
*--split*, or of the gold's genres; failing those it is guessed from the path,
with a warning.

# KEYPHRASES

The scores are those of the scripts of Chan and others (2019), and for FG of Luo, Xu
and others (2021).

A word is a run of letters and digits in any script, a character of a script
without spaces, or one of , . ( ) ' %. Anything else, such as a hyphen, only parts
words, and all numbers are the one word <digit>. With *--words spaces* a word is
what stands between spaces, as in the benchmark's files. Case and Unicode form do
not count. Words are compared by their stems, which are NLTK's Porter stems: use
*--stem none* for other languages than English.

Of a document's first 200 predictions, <peos> is passed over, and so is any that has
a comma, a full stop or <unk>. Of phrases with the same stems, only the first counts.
A phrase is *present* if the title and text have its stems in a row, and else
*absent*. Each group has:

*gold*, *predicted*
	Its phrases, in all the documents.

*C@M*, *C@5*
	The right predictions: all of them, and those among each document's first five
	of the group.

*P@M*, *R@M*, *P@5*, *R@5*
	Means over all the documents, of which one with no phrases has 0. P@5 is out of
	five, even for fewer predictions.

*F1@M*, *F1@5*
	The harmonic means of those means.

*FG*
	Credit for phrases that are nearly right. A prediction gets the best, over the
	gold, of the mean of its edit score and its F1 in words; but nothing up to 0.1, or
	if better ones have used up its words in the gold. The mean is then lowered for too
	many or too few. A document with no phrases on either side has 100, which inflates
	the absent group's.

# MATCHING

A table's predictions are in the column named prediction, or are the one column that is
no id. They are matched with the gold's rows by the first of these that fits.
Where another could be meant there is a warning, and *--match* settles it.

. A first column named index, before the prediction, as *mcl-predict* writes it:
  the number of the gold's row, from 0.
. A column that both files have, named id, index or the like. One that fits only
  in part is an error.
. The texts, if both files have them.
. A column named index, idx or id, anywhere, that numbers the gold's rows.
. Their order.

Sentences go by their order, and their words must be the gold's, but for case, Unicode form,
digits made 0, and \_, [UNK] or <unk>. Other words get a warning, or an error if
they are half a sentence. *--match* order turns the check off.

Answers are an object by id, or a list of objects with id and prediction_text.

Keyphrases are matched as a table's rows are, and are in the column prediction or
keyphrases. A file named .txt has just a document's phrases on each line.

# OPTIONS

@OPTIONS@

# EXAMPLES

```
mcl-predict --model mrpc.ckpt MRPC/dev.tsv |
    mcl-eval --task mrpc --gold MRPC/dev.tsv --format json -o results/1.json
mcl-eval --task keyphrase --gold papers.jsonl written.jsonl
mcl-eval --summary results/*.json
```

# SEE ALSO

*mcl*(7), *mcl-data*(5), *mcl-predict*(1)
