# From raw text to a pre-trained model, and on to a scored classifier, in the current folder:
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

demo: scores.txt
	@head -1 $<
	@echo "This shows the machinery, not a gain: a minute of pre-training does no better here than none."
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

# A course soup: two short branches, each with half of the self-correction, and their mean.
BRANCH = mcl-train --quiet --init $< --steps 50 --lr 3e-4 --losses mlm,rtd,slm,std,itd

cloze.ckpt: model.ckpt
	$(BRANCH),re-mlm,re-rtd -o $@ train.shard

swap.ckpt: model.ckpt
	$(BRANCH),re-slm,re-std -o $@ train.shard

# The task: which of WordNet's 26 categories a noun is in, from its gloss. A category's number in
# data.noun counts from 3, in the order of lexnames(5WN).
CATEGORIES = Tops act animal artifact attribute body cognition communication event feeling food group \
	location motive object person phenomenon plant possession process quantity relation shape state \
	substance time
NOUNS = BEGIN { split("$(CATEGORIES)", names); print "text\tlabel" } \
	/^[0-9]/ && NR % every == first { category = names[$$2 - 2]; sub(/^[^|]*\| /, ""); print $$0 "\t" category }

nouns-train.tsv: $(WORDNET)/data.noun
	@awk -v every=4 -v first=0 '$(NOUNS)' $< >$@

nouns-test.tsv: $(WORDNET)/data.noun
	@awk -v every=40 -v first=1 '$(NOUNS)' $< >$@

scores.txt: cloze.ckpt swap.ckpt nouns-train.tsv nouns-test.tsv
	mcl-soup cloze.ckpt swap.ckpt | \
	    mcl-finetune --model - --task classify --train nouns-train.tsv | \
	    mcl-predict --model - nouns-test.tsv | \
	    mcl-eval --task classify --gold nouns-test.tsv -o $@
