#!/usr/bin/env python3
"""download.py NAME FILE...: downloads those files of a public model, and prints their folder.

With no FILE it takes the whole model. Files are asked for by name, since a mirror of the Hub may not list them.
"""

import sys
from contextlib import suppress
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

# A model has only some of these.
TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json", "vocab.txt", "added_tokens.json", "special_tokens_map.json"]


def download(name, needed, optional=()):
    paths = [hf_hub_download(name, file) for file in needed]
    for file in optional:
        with suppress(EntryNotFoundError):
            hf_hub_download(name, file)
    return Path(paths[0].removesuffix(needed[0]))


def download_model(name):
    return download(name, ["config.json", "model.safetensors"], TOKENIZER_FILES)


def download_embedder(name):
    download(name, ["modules.json", "1_Pooling/config.json", "sentence_bert_config.json"])
    return download_model(name)


if __name__ == "__main__":
    name, *files = sys.argv[1:]
    print(download(name, files) if files else download_model(name))
