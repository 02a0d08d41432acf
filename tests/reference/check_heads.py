#!/usr/bin/env python3
"""Replays the first step of mcl-finetune in float64, and compares its loss and every gradient.

    mcl-finetune ... --dropout 0 --stop-at 0 -o BEFORE
    mcl-finetune ... --dropout 0 --stop-at 1 --trace TRACE --log LOG -o AFTER
    check_heads.py BEFORE AFTER TRACE LOG
"""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open

import model
from check_steps import require, worst_error

TOLERANCE = 1e-4


def summed_loss(weights, head, task, line):
    """One sequence's loss, and what it adds to the batch's count."""
    states = model.encode(weights, "discriminator", torch.tensor([line["input"]]))[0]
    states, targets = states[line["positions"]], torch.tensor(line["targets"])
    if head == "sequence":
        states = torch.tanh(model.linear(weights, "discriminator.task.dense", states))
    logits = model.linear(weights, "discriminator.task.out", states)
    if head == "span":
        ends = torch.stack([(targets & bit).argmax() for bit in (1, 2)])
        return F.cross_entropy(logits.T, ends), 1
    if task["labels"]:
        return F.cross_entropy(logits, targets.long(), reduction="sum"), len(targets)
    least, greatest = task["range"]
    return F.mse_loss(logits[0], (targets - least) / (greatest - least)), 1


def main(before, after, trace, log):
    torch.set_default_dtype(torch.float64)
    weights = {name: t.double().requires_grad_() for name, t in model.read_tensors(before).items()}
    with safe_open(before, "pt") as file:
        head = json.loads(file.metadata()["architecture"])["task_head"]
        task = json.loads(file.metadata()["task"])
    lines = map(json.loads, Path(trace).read_text().splitlines())
    sums, counts = zip(*(summed_loss(weights, head, task, line) for line in lines))
    loss = sum(sums) / sum(counts)
    loss.backward()

    logged = json.loads(Path(log).read_text().splitlines()[-1])["loss"]
    require(abs(logged / loss.item() - 1) < TOLERANCE, f"the loss is {logged}, not {loss.item()}")
    moments = model.read_tensors(after, ("optimizer.m.",))
    got = {name.removeprefix("optimizer.m."): t / (1 - 0.9) for name, t in moments.items()}
    error, name = worst_error(got, {name: t.grad for name, t in weights.items()}, {}, "gradient")
    require(error < 5 * TOLERANCE, f"the gradient of {name} is off by {error:.1e}")
    print(f"OK: the loss and {len(weights)} gradients agree, at worst by {error:.1e} in {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
