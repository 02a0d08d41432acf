#!/usr/bin/env python3
"""Holds mcl-eval against scikit-learn and SciPy, on seeded cases with ties and with one class."""

import json
import math
import random
import subprocess
import warnings
from pathlib import Path

from scipy import stats
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer


def compare(task, gold, guesses, expected):
    for name, column, values in (("gold", "label", gold), ("guesses", "prediction", guesses)):
        Path(name).write_text(f"index\t{column}\n" + "".join(f"{i}\t{v}\n" for i, v in enumerate(values)))
    command = ["mcl-eval", "--task", task, "--gold", "gold", "--format", "json", "guesses"]
    got = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for name, value in expected.items():
        value = 0 if math.isnan(value) else 100 * value
        assert abs(got[name] - value) < 1e-9, (name, got[name], value, gold, guesses)


warnings.simplefilter("ignore")
draw = random.Random(1)
for _ in range(150):
    size = draw.choice([2, 3, 10, 200])
    gold, guesses = ([draw.randrange(n) for _ in range(size)] for n in draw.choices([1, 2, 2, 5], k=2))
    average = "binary" if {*gold, *guesses} == {0, 1} else "macro"
    binary_or_macro = metrics.precision_recall_fscore_support(gold, guesses, average=average)
    expected = dict(zip(("precision", "recall", "f1"), binary_or_macro))
    if average == "macro" and len({*gold, *guesses}) == 2:
        expected = {}  # of two other classes, which is the positive one is our choice
    expected["accuracy"] = metrics.accuracy_score(gold, guesses)
    expected["matthews"] = metrics.matthews_corrcoef(gold, guesses)
    expected["macro_f1"] = metrics.f1_score(gold, guesses, average="macro")
    compare("classify", gold, guesses, expected)

    guesses = [value + draw.choice([0, 0, draw.random()]) * (size > 3) for value in guesses]
    correlations = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}
    compare("regress", gold, guesses, {n: f(gold, guesses)[0] for n, f in correlations.items()})
print("OK: 300 cases agree")

for _ in range(50):
    size, share = draw.choice([3, 10, 200]), draw.choice([0.1, 0.5])
    gold, guesses = ([[label for label in "abcde" if draw.random() < share] for _ in range(size)] + [["a", "b"]] for _ in range(2))
    flags = MultiLabelBinarizer().fit(gold + guesses).transform
    expected = {f"{name}_{average}": getattr(metrics, f"{name}_score")(flags(gold), flags(guesses), average=average)
                for name in ("f1", "precision", "recall") for average in ("micro", "macro")}
    compare("multilabel", map(",".join, gold), map(";".join, guesses), expected | {"accuracy": metrics.accuracy_score(flags(gold), flags(guesses))})
