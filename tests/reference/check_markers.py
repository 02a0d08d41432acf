#!/usr/bin/env python3
"""check_markers.py FOLDER: compares the ids of added tokens with the tokenizers library's.

FOLDER is an export of one of our models. Its tokenizer is replaced by one of each kind, with
seeded markers, which is then imported, exported and imported again.
"""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers

SPARE_ROWS = 24
MARKERS = ["[E1]", "[/E1]", "[E1]x", "<Obj>", "Covid", "new york", "ing", "the", "é", "ﬁ", "北京", "a_b", " @", "##z", "\u2460"]
OTHERS = ["[e1]", "[E", "COVID", "New  York", "new\tyork", "sing", "The", "E", "fi", "ﬃ", "北", "東", "_", "1", ",", "x",
          "\u200b", "\u00a0", "Ⓐ", "한", "がパ", "Việt", "～", "ｱ", " ", " ", " ", " ", "  "]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def unigram(exported, splits_words=False):
    stored = json.loads(exported)
    del stored["model"]["vocab"][-SPARE_ROWS:]
    if splits_words:  # as XLM-R's does
        stored["normalizer"] = stored["normalizer"]["normalizers"][0]
        stored["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, stored["pre_tokenizer"]]}
    return Tokenizer.from_str(json.dumps(stored))


def wordpiece(exported, lowercase):
    letters = "abcdefghijklmnopqrstuvwxyzCETé1"
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "the", "new", "##ing", *"[]/,_北", *letters, *("##" + c for c in letters)]
    tokenizer = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="<unk>"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = Tokenizer.from_str(exported).post_processor
    return tokenizer


def compare(folder, lines):
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    ours = run("mcl-tokenize", "-q", "--vocab", "marked.ckpt", "--documents", "line", "--layout", "plain",
               "--format", "ids", "lines").decode().splitlines()
    theirs = [(line, ids) for line in lines if (ids := tokenizer.encode(line, add_special_tokens=False).ids)]
    for (line, ids), got in zip(theirs, ours, strict=True):
        assert got == " ".join(map(str, ids)), f"{folder}: {line!a} gives {got}, not {ids}"
    return len(ours)


def check(tokenizer, seed):
    rng = random.Random(seed)
    for text in rng.sample(MARKERS, 10):
        flags = {key: rng.random() < 0.4 for key in ("single_word", "lstrip", "rstrip", "normalized", "special")}
        tokenizer.add_tokens([AddedToken(text, **flags)])
    tokenizer.save("marked/tokenizer.json")
    lines = ["".join(rng.choices(MARKERS + OTHERS, k=rng.randint(1, 12))) for _ in range(200)]
    lines = [line for line in lines if line.strip()]
    Path("lines").write_text("".join(line + "\n" for line in lines))
    run("mcl-ckpt", "import", "-q", "marked", "-o", "marked.ckpt")
    run("mcl-ckpt", "export", "-q", "marked.ckpt", "-o", "again")
    assert run("mcl-ckpt", "import", "-q", "again") == Path("marked.ckpt").read_bytes(), "it comes back changed"
    return compare("marked", lines) + compare("again", lines)


if __name__ == "__main__":
    shutil.copytree(sys.argv[1], "marked")
    exported = Path("marked/tokenizer.json").read_text()
    seeds = range(int(sys.argv[2]) if len(sys.argv) > 2 else 3)
    count = sum(check(make(exported, option), seed) for make in (unigram, wordpiece) for option in (False, True) for seed in seeds)
    print(f"OK: the ids of {count} lines agree")
