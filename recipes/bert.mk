# The paper's BERT row for CoLA and MRPC, at fixed settings, in imported.table. data.mk fills DATA.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
MODEL ?= google-bert/bert-base-cased
SEARCHED := imported
TASKS ?= cola mrpc
SEEDS ?= 1
include $(HERE)model.mk $(HERE)glue.mk

$(TASKS:%=best/%.conf):
	@mkdir -p $(@D)
	printf '%s\n' 'epochs = 3' 'lr = 2e-5' 'batch = 32' $(SAVE)
