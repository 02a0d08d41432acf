#!/usr/bin/env python3
"""Checks the targets that were decoded with a cache against the same model with none, in float64.

    mcl-finetune --model MODEL --reward ... --stop-at 1 --trace TRACE
    check_decoding.py MODEL TRACE

Each greedy token must be the likeliest, and the samples must be as surprising as draws from the model are.
"""

import json
import sys
from pathlib import Path

import torch
from safetensors import safe_open

import model
import pointer
from check_steps import require

BEGIN, PAD, END, UNKNOWN, MASK = range(5)


def check(path, trace):
    weights = {name: tensor.double() for name, tensor in model.read_tensors(path).items()}
    with safe_open(path, "pt") as file:
        architecture = json.loads(file.metadata()["architecture"])
    inputs = {pointer.SEPARATOR: END, pointer.PRESENT_END: MASK}
    greedy = generated = surprise = variance = 0
    for line in map(json.loads, Path(trace).read_text().splitlines()):
        sample, tokens = line["targets"]["tokens"], line["phrases"]["likeliest_tokens"]
        source = line["input"][:-len(sample)]
        chances = pointer.distributions(weights, architecture, source + [BEGIN] + [inputs.get(t, t) for t in tokens[:-1]], tokens)
        chances[:, [BEGIN, PAD, END, MASK] + [UNKNOWN] * (UNKNOWN not in source)] = 0
        require((pointer.chances_of(chances, tokens) > chances.amax(1) * (1 - 1e-4)).all(), f"{tokens} is not the likeliest target")
        greedy += len(tokens)
        generated += sum(token < pointer.SEPARATOR and token not in source for token in tokens)

        chances = pointer.distributions(weights, architecture, line["input"], sample)
        logs = chances.clamp(min=1e-300).log()
        expected = (chances * logs).sum(1)
        surprise += (expected - pointer.chances_of(logs, sample)).sum()
        variance += ((chances * logs**2).sum(1) - expected**2).sum()
    require(greedy > 100 and generated > 0, f"only {greedy} greedy tokens, of which {generated} are not copies")
    require(abs(surprise) < 4 * variance**0.5, f"the samples are {surprise / variance**0.5:.1f} deviations too surprising")
    print(f"OK: {greedy} greedy tokens agree, and {generated} of them are not copies")


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    check(*sys.argv[1:])
