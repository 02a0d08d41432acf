#!/usr/bin/env python3
"""Compares mcl-eval with a folder of results from the metrics' authors: in all, and for each document.

    check_keyphrase_scores.py FOLDER [OPTION]...
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path


def lines_of(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def compare(name, expected, gold, predictions, options, has_empty_line):
    """The authors' script counts an empty line as one absent prediction."""
    scores = json.loads(subprocess.run(["mcl-eval", "-q", "--task", "keyphrase", "--format", "json", *options, "--gold", gold, "-"],
                                       input="\n".join(predictions), text=True, capture_output=True, check=True).stdout)
    for view in ("present", "absent", "all"):
        for key, value in expected[view].items():
            wanted = 100 * value if key[0] in "PRF" else value - (has_empty_line and key == "predicted" and view != "present")
            if not abs(scores[view][key] - wanted) < 1e-9:
                sys.exit(f"{name}: {view} {key} is {scores[view][key]}, not {wanted}")


def check(folder, options):
    gold, predictions, each = (lines_of(folder / f"{name}.jsonl.gz") for name in ("gold", "predictions", "per-document"))
    is_empty = [not json.loads(line)["keyphrases"] for line in predictions]
    compare("in all", json.loads((folder / "scores.json").read_text()), folder / "gold.jsonl.gz", predictions, options, any(is_empty))
    for document, prediction, expected, has_empty_line in zip(gold, predictions, map(json.loads, each), is_empty, strict=True):
        Path("gold.jsonl").write_text(document)
        compare(expected["id"], expected, "gold.jsonl", [prediction], options, has_empty_line)
    print(f"OK: {len(gold)} documents")


if __name__ == "__main__":
    check(Path(sys.argv[1]), sys.argv[2:])
