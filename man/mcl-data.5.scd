mcl-data(5) "MCL toolkit"

# NAME

mcl-data - the files of examples that the MCL toolkit reads

# DESCRIPTION

The task decides the kind of file: CoNLL for *tag*, SQuAD's JSON for *squad*, and
a table for the rest. Any of them may be compressed with gzip or zstd, and have LF, CRLF or CR line
ends. It is UTF-8 unless a byte-order mark or *--encoding* says otherwise.

# TABLES

A table is CSV, with commas, semicolons or pipes; TSV; JSON objects, one a line or
in an array; or one text a line. Parquet is refused, with a command that converts
it.

The options count first, then the file's name, then its first 200 lines. Each
program says in one line what it read. A guess that another reading would fit as
well gets a warning, under *--quiet* too, that names the option that settles it.

## The layout

The first of these that applies:

. *--delimiter*, or Excel's sep= line.
. JSON, if the name ends in .json, .jsonl or .ndjson, or the file opens with an
  object.
. Tabs, if it ends in .tsv and there are any.
. The delimiter that splits a header into columns' names. Only this overrules
  the file's name.
. The one that splits most lines alike, if it is a tab, or the name ends in .csv,
  or the task or an option needs columns.
. The one that splits nearly all lines alike, unless it stands before spaces or
  inside numbers as in prose. In a .txt file it must also split off a column of
  numbers or classes, and in other files such a column is enough.
. A text a line.

CSV has the usual quoting, with line ends inside quotes. TSV has none, as in GLUE,
unless every field of its first line is quoted or *--delimiter* is quoted-tab;
one that looks quoted gets a warning.

JSON may be as Python writes it. NaN and null are empty fields, Infinity and huge
integers keep their spelling, half a surrogate pair is U+FFFD, and a NUL is a
space. The columns are the members of the first 200 rows.

## The header

The first of these that applies:

. *--header no*.
. A row near the top with a name that *--text* or *--label* gives.
. One with well-known names, or those that the model was trained with.
. One with a word above a column of numbers.
. The first row, with *--header yes*; or if its field is the only stray value in
  a column of classes.

A title above the header, and later copies of the header, are passed over with a
warning. So are blank rows, in silence; but where there is only one column, a
blank row is an empty text.

## The columns

The texts and the label are the first of these that applies. Names match in any
case. If doubt is left, the error lists the columns; text in a column that is not
read gets a warning, unless *--text* is given.

. Those of *--text* and *--label*, by name or by number from 0.
. A GLUE task's own, by name or, with no header, by number.
. Those that the model was trained with.
. Well-known names. For a pair: sentence1 and sentence2, text_a and text_b, text
  and text_pair, premise and hypothesis, query and passage, question and context,
  and the like. For one text: text, sentence, review and the like. For the label:
  label, class, category, score and the like.
. What is left besides an index, if that is just enough. The shortest is the
  label.

## Bad rows

A row with another number of columns or with text after a closing quote, a line
that is no JSON object, and an object that lacks its text or label are errors.
With *--skip-bad-rows* they are counted and skipped. A quote or a bracket that is
never closed is always an error, as it may have swallowed other rows.

A training row with no text, or a last one whose text is Total, gets a warning.

## Numbers

A number has a decimal point or comma, and may have the other mark, spaces or
apostrophes between its thousands. 1.200 and 1,200 can be read both ways. They go
by *--decimal*, or else by the column's other numbers in the first rows.
Failing that, the point is a decimal one, and the comma is one only where the
delimiter is a semicolon. If other numbers or the delimiter speak for a different
reading, there is a warning.

## Writing

*mcl-predict --append* writes a table back in its own dialect. A column with the
name of a new one is kept, as old_prediction for instance. In CSV and TSV, a new
field that a spreadsheet would compute, such as =1+1, gets an apostrophe before
it, and in plain TSV control characters are escaped. *mcl-eval* knows a label in
those forms too.

# LABELS

Labels that differ only in case, width or outer spaces are one label, with a notice,
and so are 1 and 1.0. A missing label is an error, and so is one in a dev file
that training did not have. GLUE's 0 and 1 may also go by LABEL_0 and LABEL_1, or
by their meanings, such as negative and positive.

There is a warning for classes that can hardly be meant: one in the first row
only, nearly as many as there are rows, lists of labels, two that differ by a full
stop, and marks of no label such as -1, - or NA. *--skip-label* passes over the rows with such a mark, and
ends that warning even if no row has its label.

For *multilabel*, a field is a list as JSON or Python writes one, or labels parted by commas,
semicolons or bars; an empty one has none. A name that has such a mark needs a list, and a file
that uses two of the marks gets a warning. So does a training file in which hardly any label
comes twice. A 0 or a 1 for each label is refused.

# PAIRS AND TRIPLETS

An embedder learns from a table of two texts that belong together, perhaps with a third that
does not, or else with a score. The texts are the two or three that *--text* names; or anchor
(or query, or question), positive and negative; or a pair's usual columns; or with no header the
columns in that order. A score is found as a label is. No text may be empty, or a list.

# TAGGED WORDS

The layout is worked out from the first 1,000 words, and one line says what was read.

*CoNLL*
	A word a line, in columns parted by tabs or spaces, and a blank line after each
	sentence. The word is column 0, or the first after any columns of numbers, and
	the tag is the last. A first line such as "word tag" is a header. A line that
	begins with #, %, // or ;; or is an <element> is a comment, unless it has a
	word's columns and ends with something like a tag: so # can be a word.
	Sentences are also parted by -DOCSTART- and </s>.

*CoNLL-U*
	The word is FORM and the tag UPOS. The columns go by their names, or by those of
	CoNLL-U Plus. Multiword tokens and empty nodes are not tagged.

*JSON*
	A sentence a row, as JSON Lines or an array, with lists such as tokens and
	ner_tags. Tags may be whole numbers, but only names make entities.

*Raw sentences*
	For *mcl-predict*, a sentence a line, split at its spaces alone. There is a
	warning unless *--delimiter* is none. With *--delimiter* tab, a line is one word
	even if it has spaces.

*--text* and *--label* choose other columns, by name or by number from 0. With
*--skip-bad-rows*, a sentence with a bad line is counted and skipped. A training file
with over 1,000 different tags, and more of them than sentences, gets a warning.

*mcl-predict --append* keeps every line of CoNLL-U. The tags replace the column that
*--label* names or the model was trained on, or else UPOS if they are all
universal tags; any others go in MISC as Tag=, and probabilities as
TagProbability=. A row of JSON gets the lists prediction and probability, and is
written as JSON Lines. Other CoNLL gets new columns, and loses its comments and
header.

An entity's tag is O, or a letter before or after its type, joined by - or \_, in
either case: B begins, I or M is inside, E or L ends, and S, U or W stands alone.
That covers IOB1, IOB2, IOE, IOBES, BILOU and BMES. Where most tags are of no such
form, as parts of speech are, only the capital letters other than M and W count, alone
or before a hyphen.

# SQUAD

Version 1.1 or 2.0; or a question a row, with its context, as JSON Lines, an array or a
flat list under data. Answers are a list of objects, parallel lists of text and
answer_start, or for scoring a list of texts. One with an empty text is no answer.
Ids may be numbers, and offsets strings. Questions with no id are numbered from
0, with a warning.

answer_start counts code points. A first answer that is not there is an error in
fine-tuning, and a malformed question is one anywhere; with *--skip-bad-rows* they
are counted and skipped.

# KEYPHRASES

A table with a document a row. Its text is the column abstract, text, document or
the like, after any column title; or the one or two that *--text* names. Its phrases
are in keyphrases, keywords or the like, or in the column that *--label* names: a
list as JSON, Python or NumPy writes one, or phrases parted by semicolons. Commas
part nothing, and there is a warning if they seem meant to.

# LIMITS

A row has at most 256 MiB, of which 64 KiB may be keyphrases, and a task at most
65,536 labels. A SQuAD file is held
in memory, and has at most 1 GiB. JSON nests at most 2,048 deep.

# SEE ALSO

*mcl*(7), *mcl-finetune*(1), *mcl-predict*(1), *mcl-eval*(1), *mcl-tokenize*(1)
