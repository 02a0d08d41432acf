mcl-ckpt(1) "MCL toolkit"

# NAME

mcl-ckpt - describe, verify, compare and strip checkpoints

# SYNOPSIS

*mcl-ckpt info*|*verify*|*strip* [_OPTION_]... [_CKPT_]++
*mcl-ckpt diff* [_OPTION_]... _A_ _B_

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

# OPTIONS

@OPTIONS@

# EXAMPLES

```
mcl-ckpt info --format json mcl.ckpt | jq .options.lr
mcl-ckpt diff --tensors run/step-0001000.ckpt run/step-0002000.ckpt
mcl-ckpt strip mcl.ckpt -o weights.ckpt.gz
```

# SEE ALSO

*mcl*(7), *mcl-checkpoint*(5)
