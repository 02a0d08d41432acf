# What every recipe includes. Recipes work in the current folder, are safe under -j, and after an
# interrupt the same command goes on. Under -j, share the processors out with OMP_NUM_THREADS.
#
# SCALE is laptop, paper, or tiny, which only tries a recipe out. Any of these can be set by itself.

ifndef SCALE_IS_READ
SCALE_IS_READ := yes
SCALE ?= laptop
DATA ?= data
# What goes before mcl-train, such as: mpirun -n 8
LAUNCH ?=

ifeq ($(SCALE),paper)
PIECES ?= 64000
PRESET ?= --preset base
# The paper's ablations have a quarter of the batch.
ABLATION_PRESET ?= --preset base --batch 512
STEPS ?= 125000
TASKS ?= mnli qqp qnli sst2 cola rte mrpc stsb squad
SEEDS ?= 1 2 3 4 5
# Epochs, rates, batches and warm-ups in percent.
GRID_SMALL ?= 2,3,5,10 2e-5,3e-5,4e-5,5e-5 16,32 6,10
GRID_LARGE ?= 2,3,5 1e-5,2e-5,3e-5,4e-5 32 6
GRID_SQUAD ?= 2,3 2e-5,3e-5,4e-5,5e-5 16,32 6,10
TUNING ?= --seq-len 512
else ifeq ($(SCALE),laptop)
PIECES ?= 4000
PRESET ?= --preset micro
STEPS ?= 1500
TASKS ?= sst2
SEEDS ?= 1 2 3
GRID_SMALL ?= 3 5e-4,2e-3 32 6
GRID_LARGE ?= 1 1e-3,3e-3 32 6
else ifeq ($(SCALE),tiny)
PIECES ?= 600
PRESET ?= --preset micro --hidden 16 --ffn 32 --batch 4
STEPS ?= 20
TASKS ?= sst2
SEEDS ?= 1
GRID_SMALL ?= 1 1e-3,3e-3 32 6
else
$(error SCALE is laptop, paper or tiny, not $(SCALE))
endif
ABLATION_PRESET ?= $(PRESET)
GRID_LARGE ?= $(GRID_SMALL)
GRID_SQUAD ?= $(GRID_LARGE)

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules

# A word of the stem, between its slashes.
part = $(word $(1),$(subst /, ,$*))
# The file, or its gzipped copy.
either = $(firstword $(wildcard $(1) $(1).gz) $(1))
# Ends a command whose output is the target, which is thus whole or absent.
SAVE = >$@.part && mv $@.part $@
endif
