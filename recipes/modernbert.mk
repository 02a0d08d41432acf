# ModernBERT-base on CoLA, in imported.table. data.mk fills DATA.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
MODEL ?= answerdotai/ModernBERT-base
SEARCHED := imported
TASKS ?= cola
SEEDS ?= 1
SETTINGS ?= epochs=2 lr=5e-5 batch=32 dropout=0 clip=1
include $(HERE)model.mk $(HERE)glue.mk

$(TASKS:%=best/%.conf): $(call values,SETTINGS)
	@mkdir -p $(@D)
	printf '%s\n' $(SETTINGS) $(SAVE)
