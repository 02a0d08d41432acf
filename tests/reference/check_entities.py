#!/usr/bin/env python3
"""Holds mcl-eval's entity scores against seqeval's, on seeded cases in each scheme and spelling."""

import json
import random
import subprocess
import warnings
from pathlib import Path

from seqeval import metrics

# Each scheme's letters, and what seqeval calls them. IOB1 and IOB2 differ only in which sequences are well formed, as
# do IOE1 and IOE2, and random sequences hold those of both.
SCHEMES = [("BI", "BI"), ("IE", "IE"), ("BIES", "BIES"), ("BILU", "BIES"), ("BMES", "BIES")]
SPELLINGS = ["{0}-{1}".format, "{0}_{1}".format, "{1}-{0}".format, lambda *parts: "-".join(parts).lower()]
TYPES = ["PER", "LOC", "CREATIVE-WORK"]


def spell(sentences, letters, spelling):
    return [[spelling(letters[tag[0]], tag[1]) if tag else "O" for tag in sentence] for sentence in sentences]


def check(draw, ours, theirs, spelling):
    def any_tag():
        return (draw.randrange(len(ours)), draw.choices(TYPES, [6, 1, 1])[0]) if draw.random() < 0.75 else None

    gold = [[any_tag() for _ in range(draw.randint(1, 12))] for _ in range(60)]
    guesses = [[tag if draw.random() < 0.8 else any_tag() for tag in sentence] for sentence in gold]
    for name, sentences in (("gold", gold), ("guesses", guesses)):
        Path(name).write_text("\n".join("".join(f"w\t{tag}\n" for tag in s) for s in spell(sentences, ours, spelling)))
    command = ["mcl-eval", "-q", "--task", "tag", "--gold", "gold", "--format", "json", "guesses"]
    run = subprocess.run(command, capture_output=True, check=True)
    assert not run.stderr, run.stderr
    got = json.loads(run.stdout)
    rows = {name.upper(): row for name, row in got["types"].items()} | {"micro avg": got}
    plain = [spell(sentences, theirs, SPELLINGS[0]) for sentences in (gold, guesses)]
    report = metrics.classification_report(*plain, output_dict=True)
    assert abs(got["accuracy"] - 100 * metrics.accuracy_score(*plain)) < 1e-9
    for name in [*TYPES, "micro avg"]:
        for our_key, their_key in (("precision", "precision"), ("recall", "recall"), ("f1", "f1-score")):
            assert abs(rows[name][our_key] - 100 * report[name][their_key]) < 1e-9, (ours, name, our_key)


warnings.simplefilter("ignore")
cases = [(*scheme, spelling) for scheme in SCHEMES for spelling in SPELLINGS] * 3
for seed, case in enumerate(cases):
    check(random.Random(seed), *case)
print(f"OK: {len(cases)} cases agree")
