# From raw text to a pre-trained model in a minute or two, in the current folder:
#
#     make -f demo.mk                   on WordNet's glosses
#     make -f demo.mk CORPUS=mine.txt   on your own text, a megabyte or more of it
#
# Interrupt it at any time; the same command goes on.

CORPUS ?= glosses.txt
WORDNET ?= /usr/share/wordnet
# How mcl-tokenize reads the text. Add --encoding or --text here if yours needs them.
READING ?= --documents line

.DELETE_ON_ERROR:
.PHONY: demo

SUMMARY = def short: . * 1000 | round / 1000; map(select(.event == "valid")) | last | \
	"\nheld-out rtd_auc   \(.rtd_auc | short)   (guessing gives 0.5)", \
	"held-out mlm loss  \(.losses.mlm | short)", \
	"unigram entropy    \($$corpus.unigram_entropy | short)   (the loss without any context)"

demo: model.ckpt
	@jq -rs --argjson corpus "$$(mcl-tokenize --info --format json train.shard)" '$(SUMMARY)' run/log.jsonl

glosses.txt: $(addprefix $(WORDNET)/data.,noun verb adj adv)
	sed -n 's/^[0-9][^|]*| //p' $^ >$@

vocab.model: $(CORPUS)
	mcl-tokenize --learn --vocab-size 4000 $(READING) -o $@ $<

# A run belongs to its shards, so new ones start a new run.
train.shard valid.shard &: $(CORPUS) vocab.model
	mcl-tokenize --vocab vocab.model $(READING) --holdout 0.01 --holdout-output valid.shard -o train.shard $<
	$(RM) -r run

model.ckpt: train.shard valid.shard
	mcl-corrupt --preset micro --sequence 0 train.shard
	mcl-train --preset micro --valid valid.shard --run-dir run -o $@ train.shard
