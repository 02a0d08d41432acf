"""Running a command and a peer in turn, and printing their ratios."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    output: str
    seconds: float
    mib: float


def run(*command) -> Run:
    """The command's output, time and peak resident memory."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return Run(output, time.perf_counter() - started, usage.ru_maxrss / 1024)


def processor() -> tuple[str, list[str]]:
    """Its name, and its flags. A virtual machine may show only the brand, so the name has the family and model too."""
    facts = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())}
    flags = facts.get("flags", "").split()
    vectors = [flag for flag in flags if flag in ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8")]
    return f"{facts.get('model name')} (family {facts.get('cpu family')}, model {facts.get('model')}; {', '.join(vectors)})", flags


def heading(title: str, first: str = "ours", second: str = "peer") -> None:
    print(f"\n{title:44}{first:>9}{second:>9}{'ratio':>7}{'MiB':>8}{'MiB':>8}{'ratio':>7}")


def alternate(name: str, rounds: int, first, second, remark=lambda figures: "") -> None:
    """Each side gives a figure, its memory, and then any more figures for the remark."""
    print_medians(name, [(first(), second()) for _ in range(rounds)], remark)


def print_medians(name: str, results: list[tuple], remark: Callable[[list[float]], str]) -> None:
    a, b = ([statistics.median(column) for column in zip(*side)] for side in zip(*results))
    digits = 0 if a[0] >= 100 else 2
    print(f"{name:44}{a[0]:9.{digits}f}{b[0]:9.{digits}f}{a[0] / b[0]:7.2f}"
          f"{a[1]:8.0f}{b[1]:8.0f}{a[1] / b[1]:7.2f}  {remark(a)}", flush=True)
