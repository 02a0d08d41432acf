mcl-data(5) "MCL toolkit"

# NAME

mcl-data - the files of examples that the MCL toolkit reads

# DESCRIPTION

The task decides the kind of file: CoNLL for *tag*, SQuAD's JSON for *squad*, and
a table for the rest. Any of them may be gzipped, and have LF, CRLF or CR line
ends. It is UTF-8 unless a byte-order mark or *--encoding* says otherwise.

# TABLES

A table is CSV, with commas, semicolons or pipes; TSV; JSON Lines; or one text a
line. The delimiter and the header are worked out from the first rows, or given
with *--delimiter* and *--header*. CSV has the usual quoting, with line ends
inside quotes. TSV has none, as in GLUE, unless every field of its first line is
quoted or *--delimiter* is quoted-tab; one that looks quoted gets a warning. Excel's sep= line, a title above the
header and blank rows are passed over; but where there is only one column, a
blank row is an empty text.

A row with another number of columns, or of JSON Lines with no field for its text,
is an error, or with *--skip-bad-rows* is counted and skipped. Numbers may have a decimal comma; 1,234 could be either
kind of comma, and is taken only where the delimiter is a semicolon.

The texts and the label are the first of these that applies. Names match in any
case. If doubt is left, the error lists the columns.

. Those of *--text* and *--label*, by name or by number from 0.
. A GLUE task's own, by name or, with no header, by number.
. Those that the model was trained with.
. Well-known names: text, sentence, review and the like; pairs such as sentence1
  and sentence2, or premise and hypothesis; label, class, category, score and the
  like.
. What is left besides an index, if that is just enough. The shortest is the
  label.

# LABELS

Labels that differ only in case, width or outer spaces are one label, with a notice,
and so are 1 and 1.0. A missing label is an error, and so is one in a dev file
that training did not have. GLUE's 0 and 1 may also go by LABEL_0 and LABEL_1, or
by their meanings, such as negative and positive.

# CONLL

A word a line, in columns parted by tabs or spaces, and a blank line after each
sentence. The word is column 0 and the tag the last, unless *--text* and
*--label* say otherwise. -DOCSTART- lines and "# name = value" comments are
passed over.

# SQUAD

Version 1.1 or 2.0. answer_start counts code points, and a training answer that
is not there is an error.

# LIMITS

A row has at most 256 MiB, and a task at most 65,536 labels. A SQuAD file is held
in memory, and has at most 1 GiB. JSON nests at most 2,048 deep.

# SEE ALSO

*mcl*(7), *mcl-finetune*(1), *mcl-predict*(1), *mcl-eval*(1), *mcl-tokenize*(1)
