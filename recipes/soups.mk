# The course soups of the paper's Table 7, in soups.txt. A trunk with all the losses runs to 80% of the
# schedule. Each ingredient goes on from it with the three courses and some of the four re- losses.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
include $(HERE)pretrain.mk $(HERE)glue.mk

INGREDIENTS := $(addprefix with-,mlm rtd slm std mlm+rtd mlm+slm mlm+std rtd+slm rtd+std slm+std \
	mlm+rtd+slm mlm+rtd+std mlm+slm+std rtd+slm+std)
TABLED ?= mcl $(if $(filter paper,$(SCALE)),$(INGREDIENTS)) uniform weighted
TRAIN_trunk = $(TRAIN_mcl) --stop-at $(shell echo $$(($(STEPS) * 8 / 10)))
.DEFAULT_GOAL := soups.txt

mcl.ckpt: trunk.ckpt
	$(TRAINER) --resume $< --run-dir runs/mcl -o $@ train.shard

with-%.ckpt: trunk.ckpt
	$(TRAINER) --resume $< --losses mlm,rtd,slm,std,itd,re-$(subst +,$(comma)re-,$*) --run-dir runs/with-$* -o $@ train.shard

uniform.ckpt: $(INGREDIENTS:=.ckpt)
	mcl-soup -o $@ $^

# Every ingredient is scored by the same nine losses.
weighted.ckpt: $(INGREDIENTS:=.held-out)
	jq .loss $^ | mcl-soup --method weighted --scores - --lower-is-better -o $@ $(INGREDIENTS:=.ckpt)

soups.txt: $(TABLED:=.table) $(TABLED:=.held-out)
	$(show_tables)
