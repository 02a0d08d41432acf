"""The data, models and options that the benchmarks share."""

import os
import sys
from functools import cache
from pathlib import Path

from measure import run

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
DOWNLOAD = [sys.executable, Path(__file__).parents[1] / "reference" / "download.py"]


def data(name: str) -> Path:
    return Path(os.environ.get("MCL_TEST_DATA") or sys.exit("set MCL_TEST_DATA to the folder of test data"), name)


@cache
def published(folder: Path, name: str) -> tuple[str, Path]:
    """Their folder and our checkpoint. Another process downloads it, so that this one stays small."""
    theirs, ours = run(*DOWNLOAD, name).output.strip(), folder / f"{Path(name).name}.ckpt"
    run("mcl-ckpt", "import", "-q", theirs, "-o", ours)
    return theirs, ours


def minilm(folder: Path) -> tuple[str, Path]:
    return published(folder, "sentence-transformers/all-MiniLM-L6-v2")


def device(arguments) -> list:
    return ["--quiet", "--device", "cpu", "--threads", arguments.threads, "--cpu-kernels", arguments.cpu_kernels]


def rate_of_peer(*arguments) -> tuple:
    done = run(*PEERS, *arguments)
    return float(done.output), done.mib
