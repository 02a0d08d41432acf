# The paper's BERT row for CoLA and MRPC, in imported.table. data.mk fills DATA.
#
# The settings are those of the GLUE example in transformers. OPTIMISER= takes mcl-finetune's own.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
MODEL ?= google-bert/bert-base-cased
SEARCHED := imported
TASKS ?= cola mrpc
SEEDS ?= 1
OPTIMISER ?= warmup=0 clip=1 beta2=0.999 epsilon=1e-8 weight-decay=0
include $(HERE)model.mk $(HERE)glue.mk

$(TASKS:%=best/%.conf): $(call values,OPTIMISER)
	@mkdir -p $(@D)
	printf '%s\n' epochs=3 lr=2e-5 batch=32 $(OPTIMISER) $(SAVE)
