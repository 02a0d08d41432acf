mcl-predict(1) "MCL toolkit"

# NAME

mcl-predict - label text with a fine-tuned model, or embed it

# SYNOPSIS

*mcl-predict --model* _CKPT_ [_OPTION_]... [_FILE_]

# DESCRIPTION

Reads examples as *mcl-data*(5) describes, and writes a prediction for each, in
order. Tables and CoNLL are streamed, and labels in them are ignored.

*classes and numbers*
	A TSV with a header: *index*, the row's number from 0, and *prediction*, a
	label's name or a number. This is what GLUE's leaderboard takes.
	*--probabilities* adds a column p(_LABEL_) for each class, and *--logits* a
	column logit(_LABEL_). STS-B's numbers
	stay within 0 to 5.

*tags*
	CoNLL: each word and its tag, with the tag's probability between them if that
	is asked for. Every word is tagged, however long the sentence.

*squad*
	A JSON object of each question's id and answer: the best span of at most 30
	tokens in any window, cut from the context. The null score is the least sum of
	<s>'s start and end logits over the windows, less the span's. A model that
	abstains answers "" above *--null-threshold*.

*--task embed*
	*index*, and columns e0, e1 and so on: the mean of the discriminator's last
	states over the sequence, or as *--embedding* says. They are not scaled to unit length.

Several models vote, with the mean of their logits; they need the same vocabulary,
task and labels. With *--template* and *--label-words*, a model that is not
fine-tuned classifies by prompting, as *mcl-finetune*(1) describes.

*--append* writes the input's own rows with the new columns after them, and keeps
its delimiter, line ends and byte-order mark; the encoding is always UTF-8. A
table with semicolons gets decimal commas.

# OPTIONS

@OPTIONS@

# EXAMPLES

```
mcl-predict --model tickets.ckpt --append new.csv -o labelled.csv
mcl-predict --model squad.ckpt --null-scores null.json dev.json -o answers.json
mcl-predict --model mcl.ckpt --task embed sentences.txt
mcl-predict --model bert.ckpt --task sst2 SST-2/dev.tsv \\
    --template '{text} It was {word}.' --label-words terrible,great
```

# SEE ALSO

*mcl*(7), *mcl-data*(5), *mcl-finetune*(1), *mcl-eval*(1)
