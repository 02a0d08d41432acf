#!/usr/bin/env python3
"""check_curves.py RUN-DIR...: TensorBoard's own reader must give each number of the log, once."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def numbers(path, members):
    for key, member in members.items():
        if isinstance(member, dict):
            yield from numbers(f"{path}/{key}", member)
        elif isinstance(member, int | float) and key not in ("step", "dev"):
            yield f"{path}/{key}", member


assert sys.argv[1:], "name some run directories"
for folder in sys.argv[1:]:
    logged = defaultdict(list)
    for line in map(json.loads, Path(folder, "log.jsonl").read_text().splitlines()):
        if line["event"] in ("train", "valid"):
            for tag, number in numbers(f"valid-{line['dev']}" if line.get("dev") else line["event"], line):
                logged[tag].append((line["step"], number))
    events = EventAccumulator(folder).Reload()
    assert len(logged) > 10
    assert sorted(events.Tags()["scalars"]) == sorted(logged)
    for tag, points in logged.items():
        numpy.testing.assert_allclose([(event.step, event.value) for event in events.Scalars(tag)], points, 1e-6, err_msg=tag)
