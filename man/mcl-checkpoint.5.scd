mcl-checkpoint(5) "MCL toolkit"

# NAME

mcl-checkpoint - the MCL toolkit's file of weights

# DESCRIPTION

A checkpoint is a safetensors file that holds all that is needed to use a model
or go on training it. That is: 8 bytes with the header's length, little-endian;
the header, a JSON object of at most 16 MiB, padded with spaces to a multiple of
8; and the tensors' data.

The header lists *\_\_metadata\_\_* and then the tensors in the order of their
data, which has no gaps: first those of type F32, with one or two dimensions,
then *vocabulary*, then *checksums*. Nothing records a time, a host or a path.

# METADATA

Every value is a string.

*format*, *version*
	"mcl" and "1".

*step*
	The steps taken on this schedule, in decimal.

*lineage*
	16 hexadecimal digits: a digest of the first weights, which every checkpoint
	that descends from them inherits.

*architecture*
	A JSON object with *hidden* (H), *heads*, *ffn* (F), *layers*,
	*generator_layers*, *positions* (P) and *vocab_size* (V). A fine-tuned model
	has no generator, and in its place *task_head* (sequence, token or span) and
	*task_outputs* (C). A reader refuses a member that it does not know.

*options*
	A JSON object with every option of *mcl-train*(1) under "Batches" and
	"Learning", or those of *mcl-finetune*(1) under "Learning", named with \_ for -.

*corpus*
	16 hexadecimal digits: the digest of the shards (*mcl-shard*(5)), or of the
	fine-tuning examples.

*task*
	If it is fine-tuned, a JSON object with the task's *name*, *seq_len*,
	*text_columns*, *label_column*, *labels* (in the order of the outputs),
	*range* (the numbers that outputs of 0 and 1 stand for) and *abstains*.

*best*
	If it had a dev set, a JSON object with the best *epoch* and its *score*.

# TENSORS

_E_ is generator or discriminator, and _N_ counts layers from 0. A name that
ends in .\* stands for a *weight* of that shape and a *bias* with its first
dimension. Linear weights are [out, in].

[[ *name*
:[ *shape*
|  embeddings.token
:  [V, H]
|  embeddings.position
:  [P, H]
|  embeddings.norm.\*
:  [H]
|  _E_.relative_bias
:  [32, heads]
|  _E_.layers._N_.attention.qkv.\*
:  [3H, H]: Q, then K, then V, each head by head
|  _E_.layers._N_.attention.out.\*
:  [H, H]
|  _E_.layers._N_.attention.norm.\*
:  [H]
|  _E_.layers._N_.ffn.up.\*
:  [F, H]
|  _E_.layers._N_.ffn.down.\*
:  [H, F]
|  _E_.layers._N_.ffn.norm.\*
:  [H]
|  generator.head.dense.\*
:  [H, H]
|  generator.head.norm.\*
:  [H]
|  generator.head.bias
:  [V]
|  discriminator.heads.rtd.\*, .std.\*, .itd.\*
:  [1, H]
|  discriminator.task.dense.\*
:  [H, H], in a sequence head
|  discriminator.task.out.\*
:  [C, H]
|  optimizer.m._NAME_, optimizer.v._NAME_
:  as _NAME_

The last are Adam's moments, before bias correction: there for every tensor or
for none. With the step and the options they are the whole state of a run, since
its random draws have none. A stopped fine-tuning also has its best epoch's
weights, as optimizer.best._NAME_.

*vocabulary*
	U8, one dimension: the same SentencePiece model as in the shards.

*checksums*
	U8, [_n_, 8] where _n_ counts all the tensors. Each row is a little-endian
	64-bit XXH3 with seed 0: of each other tensor's data in order, and last of the
	file's bytes before the first tensor. They come last so that a checkpoint can
	be written through a pipe.

# EXAMPLE

```
from safetensors import safe_open
with safe_open("mcl.ckpt", "numpy") as file:
    table = file.get_tensor("embeddings.token")
```

# SEE ALSO

*mcl-ckpt*(1), *mcl-train*(1), *mcl*(7)
