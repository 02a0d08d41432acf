#!/usr/bin/env python3
"""Runs mcl-train and reference/bench.py in turn on the same work, and prints the ratios.

Both get the same shapes and threads, dropout 0.1, the whole batch as one micro-batch, and a rate
so small that the self-correction passes stay at full cost. Run it on a quiet machine.
"""

import argparse
import json
import math
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

PEER = Path(__file__).resolve().parent.parent / "reference" / "bench.py"
UNTIMED_STEPS = 2


@dataclass
class Work:
    preset: str
    batch: int
    seq_len: int
    pieces: int
    steps: int
    rounds: int


WORK = {
    "micro": Work("micro", 32, 32, 4000, steps=5, rounds=3),
    "mini": Work("mini", 16, 128, 8000, steps=5, rounds=3),
    "small": Work("small", 8, 128, 32000, steps=3, rounds=3),
    "base": Work("base", 1, 512, 64000, steps=2, rounds=1),
}


def make_shard(folder: Path, pieces: int) -> Path:
    """One document of made-up words: like the peer's batches, its sequences are all words."""
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(pieces)]
    text = "\n".join(" ".join(draw.choices(words, k=20)) for _ in range(pieces // 2))
    corpus, vocabulary, shard = (folder / f"{pieces}.{kind}" for kind in ("txt", "model", "shard"))
    if shard.exists():
        return shard
    corpus.write_text(text)
    for arguments in (
        ["--learn", "--vocab-size", str(pieces), "-o", vocabulary],
        ["--vocab", vocabulary, "--documents", "file", "-o", shard],
    ):
        subprocess.run(["mcl-tokenize", "--quiet", *arguments, corpus], check=True)
    return shard


def run_measured(command: list) -> tuple[str, float]:
    """The command's output, and its peak resident memory in MiB."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return output, usage.ru_maxrss / 1024


def shared_options(work: Work, arguments: argparse.Namespace) -> list:
    shapes = ["--preset", work.preset, "--batch", work.batch, "--seq-len", work.seq_len]
    return [*shapes, "--threads", arguments.threads, "--device", arguments.device]


def time_ours(work: Work, arguments: argparse.Namespace, shard: Path) -> tuple[float, float]:
    options = f"--steps {UNTIMED_STEPS + work.steps} --dropout 0.1 --lr 1e-9 --start paper"
    options += " --quiet --log - --log-every 1 -o /dev/null"
    options += "" if arguments.alone else f" --micro-batch {work.batch}"
    command = ["mcl-train", *shared_options(work, arguments), *options.split(), shard]
    log, memory = run_measured(command)
    steps = [line for line in map(json.loads, log.splitlines()) if line["event"] == "train"]
    if arguments.alone:
        print({key: steps[-1].get(key) for key in ("tflops", "share_of_peak")})
    return statistics.median(line["tokens_per_second"] for line in steps[UNTIMED_STEPS:]), memory


def time_peer(work: Work, arguments: argparse.Namespace) -> tuple[float, float]:
    if arguments.alone:
        return math.nan, math.nan
    options = ["--vocab-size", work.pieces, "--steps", work.steps]
    options += ["--compile"] * arguments.compile
    report, memory = run_measured([sys.executable, PEER, *shared_options(work, arguments), *options])
    return json.loads(report)["tokens_per_second"], memory


def compare(work: Work, arguments: argparse.Namespace, folder: Path) -> None:
    shard = make_shard(folder, work.pieces)
    rounds = [
        time_ours(work, arguments, shard) + time_peer(work, arguments) for _ in range(work.rounds)
    ]
    speed, memory, peer_speed, peer_memory = map(statistics.median, zip(*rounds))
    name = f"{work.preset}, {work.batch} x {work.seq_len}, {work.pieces:,} pieces"
    print(f"{name:38}{speed:8.0f}{peer_speed:9.0f}{speed / peer_speed:8.2f}", end="")
    print(f"{memory:8.0f}{peer_memory:9.0f}{memory / peer_memory:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["mini", "small", "base"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--batch", type=int, help="in place of each preset's")
    parser.add_argument("--compile", action="store_true", help="give PyTorch torch.compile")
    parser.add_argument("--alone", action="store_true", help="no peer, and our own micro-batch")
    parser.add_argument("--folder", type=Path, help="keep the made-up shards here")
    arguments = parser.parse_args()

    where = f"{arguments.device}, {arguments.threads} threads"
    print(f"{'':38}{'tokens/s':^25}{'peak MiB on the host':^25}")
    print(f"{where:38}" + f"{'ours':>8}{'PyTorch':>9}{'ratio':>8}" * 2)
    with tempfile.TemporaryDirectory() as scratch:
        for work in (WORK[preset] for preset in arguments.presets):
            work = replace(work, batch=arguments.batch or work.batch)
            if arguments.device == "cuda":
                work = replace(work, steps=5, rounds=1)
            compare(work, arguments, arguments.folder or Path(scratch))


if __name__ == "__main__":
    main()
