mcl-ckpt(1) "MCL toolkit"

# NAME

mcl-ckpt - look into checkpoints, and take Hugging Face models in and out

# SYNOPSIS

*mcl-ckpt info*|*verify*|*strip*|*reset* [_OPTION_]... [_CKPT_]++
*mcl-ckpt diff* [_OPTION_]... _A_ _B_++
*mcl-ckpt import* [_OPTION_]... _FOLDER_ [_GENERATOR-FOLDER_]++
*mcl-ckpt export* [_OPTION_]... [_CKPT_] *-o* _FOLDER_

# DESCRIPTION

*info*
	Prints the architecture, step, lineage and options. It reads only the header
	and the vocabulary.

*verify*
	Reads everything, and exits 1 unless every checksum holds, every value is
	finite, and every tensor that the architecture calls for is there.

*diff*
	Prints the metadata that differs, the tensors that only one side has, and for
	each shared tensor that differs its largest difference and its relative one:
	the norm of A - B over the larger of their norms. It exits 0 whether they
	differ or not; the JSON has *identical*, and *cmp*(1) serves scripts too.

*strip*
	Writes the checkpoint without its optimiser state, at a third of the size.
	The result serves *mcl-train --init* but not *--resume*. The output may be the
	input.

*reset*
	Writes the same architecture, vocabulary and task with fresh weights, as a
	baseline for what training was worth. They are drawn from *--seed* as by
	*mcl-train --start quick*, with all pieces equally common.

# IMPORT

Reads an MPNet, BERT, DistilBERT, ELECTRA, RoBERTa, XLM-R, CamemBERT or ModernBERT
from a folder with config.json; model.safetensors or the files that
model.safetensors.index.json names (float32, float16 or bf16); and tokenizer.json,
vocab.txt, or RoBERTa's vocab.json and merges.txt. Given a model's name, it prints a
command that fetches that folder.
A masked-word, detection, classification, tagging or answer head comes with it.
A second folder is a masked-word model to be its generator, as ELECTRA has; that
shares the embeddings if they are the same.

Whatever would be computed otherwise here is refused by name: another activation
or kind of position, scaled rotary positions, a ModernBERT with biases, an untied
output layer, a BPE that is not GPT-2's byte-level kind,
a tokenizer class that needs an outside word splitter (BertJapaneseTokenizer) or
its own code, an unknown tensor. Only BERT's next-sentence head, and a pooler that
the head does not use, are left out, with a note.

A classifier's task is *classify* or *multilabel*, with its own label names; *mcl-predict --task*
takes it to a GLUE task's files. An answer head does not abstain unless it is given
*--null-threshold*.

## Embedders

A sentence-transformers folder, which has modules.json, becomes an embedder. It keeps its
pooling (mean, cls or max), one dense layer, its normalising, its greatest length, its
lower-casing and its prompts. With any other module or setting, only the encoder is imported, with
a warning. Fine-tuning for another task, and pre-training, start from the encoder alone.

## Markers

Tokens that were added to the tokenizer, such as [E1], keep their ids, through
shards, training and export. They are read from tokenizer.json, from
added_tokens_decoder or else added_tokens.json, and from the special tokens that
the folder names. Text is searched for them as the tokenizers library
does it, by their *normalized*, *single_word*, *lstrip* and *rstrip*. Pre-training
does not hide one that is *special*. The model's own special tokens, such as [SEP],
are not markers: typed in a text, they are text.

A marker is refused if transformers would give it another id than the files do, or
if normalisation makes it the same as another (Covid and COVID in an uncased
model), since the library then picks one at random.

# EXPORT

Writes a folder that AutoModel and AutoTokenizer load with no remote code: the
discriminator with its head and label names or, with *--generator*, the generator
as a masked-word model. Our models are MPNets unless *--family* said otherwise, and
imported ones stay what they were. The folder must be new, empty or an earlier export.

- MPNet and RoBERTa need <pad> at id 1, so there that piece changes places with the one that
  has it.
- An embedder gets the modules of sentence-transformers. So does a head that pools the last
  layer alone, and the vector of that folder is its logits.
- A multi-label model's thresholds are under mcl_task in config.json; transformers ignores them.
- Only ELECTRA has a class for a detector, and it takes the rtd head. No class has
  a head that pools other layers or prompts, or the masks, chunks or relative attention of
  *mcl-finetune*(1), and those are refused.
- A regressor's range goes into its last layer.
- transformers takes a typed <mask> or [SEP] for that token. Here it is text.

# WHERE IDS DIFFER

WordPiece goes by utf8proc's Unicode tables, and the tokenizers library by older
ones. So ids may differ at about 570 rare marks and punctuation signs.

BPE goes by PCRE2's and utf8proc's tables, so the same holds for characters that are
newer than one side's. A run of over 63 accents on one letter is composed in parts.

The unigram vocabulary of an XLM-R or a CamemBERT is run as the tokenizers library
runs it. Only where the library's offsets slip, after a character that normalisation
drops, are ours different.

Any other unigram vocabulary, ours or imported, is normalised here as SentencePiece does
it, by the longest rule that matches. The tokenizers library looks up one grapheme
at a time, and composes none of 6 bytes or more. So its ids differ for decomposed
(NFD) Korean, kana and Vietnamese, for half-width katakana with a voicing mark, and
for some letters with several combining marks. For the first four, convert the text
to NFKC before either side sees it.

An export has no NFKC step of its own. That would mend those four, but change the
ids of the full-width tilde, of Arabic with a shadda before a vowel mark, and of
Vietnamese with only its tones apart.

# OPTIONS

@OPTIONS@

# EXAMPLES

```
mcl-ckpt info --format json mcl.ckpt | jq .options.lr
mcl-ckpt diff --tensors run/step-0001000.ckpt run/step-0002000.ckpt
mcl-ckpt strip mcl.ckpt -o weights.ckpt.gz
mcl-ckpt import electra-discriminator electra-generator -o electra.ckpt
mcl-ckpt export tickets.ckpt -o tickets
```

# SEE ALSO

*mcl*(7), *mcl-checkpoint*(5)
