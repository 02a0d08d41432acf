mcl-eval(1) "MCL toolkit"

# NAME

mcl-eval - score predictions, and sum up runs

# SYNOPSIS

*mcl-eval --task* _TASK_ *--gold* _FILE_ [_OPTION_]... [_PREDICTIONS_]++
*mcl-eval --summary* [_RESULTS_]...

# DESCRIPTION

Scores anybody's predictions, in the forms that *mcl-predict*(1) writes, against
a labelled file (*mcl-data*(5)). Rows that have an index may come in any order; a
bare column is taken in the gold's. Predictions that are too few, too many,
repeated or not finite are an error.

Scores are percentages. The text form adds a 95% bootstrap interval of the
headline score, a table of the classes or entity types, and a confusion matrix
or, past 12 classes, the commonest confusions.

*classes*
	*accuracy*, *f1*, *precision*, *recall*, *macro_f1* and *matthews*. The
	headline is accuracy, and for cola matthews. With two classes, f1, precision
	and recall are the positive class's: the later in sorted order, unless the
	earlier is called 1, true, yes, positive or pos. With more they are macro
	averages.

*numbers*
	*spearman*, the headline, with mean ranks for ties; and *pearson*. A
	correlation with a constant is 0, with a warning.

*tags*
	*f1*, the headline, *precision* and *recall* of entities, which need their
	exact span and type; an I- that follows nothing of its type opens one, as in
	conlleval. *accuracy* is of words.

*squad*
	The keys of the official SQuAD 2.0 script, with *f1* as the headline. The best
	thresholds need *--null-scores*.

*--summary* reads results of *--format json*, and prints each task's median and
spread over its runs. If they cover GLUE it adds the paper's average of nine
medians: both MNLI splits, and no WNLI. An MNLI result is of the mismatched split
if its gold file's path has that word.

# OPTIONS

@OPTIONS@

# EXAMPLES

```
mcl-predict --model mrpc.ckpt MRPC/dev.tsv |
    mcl-eval --task mrpc --gold MRPC/dev.tsv --format json -o results/1.json
mcl-eval --summary results/*.json
```

# SEE ALSO

*mcl*(7), *mcl-data*(5), *mcl-predict*(1)
