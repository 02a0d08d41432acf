# For other recipes to include: imported.ckpt, from the public model that MODEL names.

include $(dir $(lastword $(MAKEFILE_LIST)))common.mk

MODEL ?= sentence-transformers/all-MiniLM-L6-v2
HF_ENDPOINT ?= https://huggingface.co

fetch = curl -fsSL --retry 3 --create-dirs -o download/$(1) $(HF_ENDPOINT)/$(MODEL)/resolve/main/$(1)

imported.ckpt: $(call values,MODEL)
	$(RM) -r download
	$(call fetch,config.json)
	$(call fetch,model.safetensors)
	$(call fetch,tokenizer_config.json)
	$(call fetch,tokenizer.json) || $(call fetch,vocab.txt)
	mcl-ckpt import download -o $@
	$(RM) -r download
