# The paper's Figure 5, in curves.png, from any logs of mcl-train:
#
#     make -f curves.mk LOGS='runs/electra/log.jsonl runs/mcl/log.jsonl'
#
# A curve is named after its log's folder, and is a running mean over SMOOTH lines.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
include $(HERE)common.mk

LOGS ?= $(wildcard runs/*/log.jsonl)
SMOOTH ?= 10
# A block for each log: its name, and then the step, the replace rate, the loss and the accuracy.
BLOCK = (input_filename | split("/") | .[-2] // .[0]) as $$name | \
	map(select(.event == "train") | [.step, .losses.rtd, (.courses | map(.notebook) | \
	    (map(.caught) | add) as $$caught | (map(.missed + .caught) | add) as $$replaced | select(length > 0) | \
	    $$replaced / (map(add) | add), $$caught / ([$$replaced, 1] | max))] | select(length == 4)) | \
	select(length > 0) | ($$name | tojson), (range(length) as $$i | .[([$$i + 1 - $(SMOOTH), 0] | max):$$i + 1] | \
	    [last[0]] + (transpose[1:] | map(add / length)) | @tsv), "", ""

curves.png: curves.dat $(HERE)curves.gp
	gnuplot $(HERE)curves.gp $(SAVE)

curves.dat: $(LOGS) $(call values,LOGS SMOOTH)
	@for log in $(or $(inputs),$(error there are no LOGS)); do jq -rs '$(BLOCK)' $$log || exit; done $(SAVE)
