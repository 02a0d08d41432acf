#!/usr/bin/env python3
"""Shows on the CPU that gpu_peer.py does the work of courses.py, and never waits for its device."""

import argparse
from collections.abc import Callable
from functools import cache
from unittest.mock import patch

import torch
from torch import Tensor

import courses
import model
from check_steps import require, worst_error
from gpu_peer import Peer, Variant

VOCAB, POSITIONS = 50, 40


def fresh_weights(device: str = "cpu") -> model.Weights:
    """Large enough that verdicts differ between tokens, and that the relative bias matters."""
    torch.manual_seed(1)
    weights = model.new_weights(VOCAB, 32, 2, 48, 2, 1, POSITIONS)
    return {name: (tensor + 0.1 * torch.randn_like(tensor)).to(device).requires_grad_() for name, tensor in weights.items()}


def likeliest(logits: Tensor) -> Tensor:
    return logits[:, courses.FIRST_WORD_ID:].argmax(-1) + courses.FIRST_WORD_ID


def compare(what: str, variant: Variant, length: int, tolerance: float = 1e-4) -> None:
    ours, theirs = fresh_weights(), fresh_weights()
    batch = torch.randint(courses.FIRST_WORD_ID, VOCAB, (4, length))
    torch.manual_seed(2)
    expected = courses.step_losses(theirs, batch, dropout=variant.dropout)
    courses.total_loss(expected).backward()
    torch.manual_seed(2)
    got = Peer(ours, variant).add_gradients(batch)

    require(got.keys() == expected.keys() == set(courses.ALL_LOSSES), f"{what}: the losses are {[*got]} and {[*expected]}")
    losses = torch.stack([got[name] / loss.detach() - 1 for name, loss in expected.items()]).abs().max().item()
    gradients, where = worst_error(*({name: t.grad for name, t in side.items()} for side in (ours, theirs)), {}, "gradient")
    print(f"{what}: nine losses within {losses:.1e}, gradients within {gradients:.1e}")
    require(losses <= tolerance and gradients <= tolerance, f"{what}: beyond {tolerance}, as in {where}")


def compare_traced_flex() -> None:
    """A CPU has no kernel for FlexAttention's backward pass, but can run the graphs that the compiler
    would be given, once PyTorch's refusal is out of the way."""
    def traced(function: Callable) -> Callable:
        return torch.compile(function, dynamic=False, fullgraph=True, backend="aot_eager")

    with patch("gpu_peer.compiled", cache(traced)), patch("torch.nn.attention.flex_attention._validate_device", lambda *_: None):
        compare("traced, with FlexAttention", Variant(0.0, flex=True, dtype=torch.float32), 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compile", action="store_true", help="compare the compiled peer too, which takes minutes")
    args = parser.parse_args()
    torch.set_num_threads(1)

    eager = Variant(0.0, compiled=False, dtype=torch.float32)
    compare("sampled", eager, 30)
    # The peer also samples for the insertions that are cut off, which moves its later draws.
    with patch.object(courses, "sample", likeliest):
        compare("cut to the model's positions", eager, POSITIONS)
    if args.compile:
        with torch._inductor.config.patch(fallback_random=True):
            compare("compiled", Variant(0.0, dtype=torch.float32), 30)
    compare_traced_flex()

    # Tensors on "meta" have no values, so anything that would wait for one raises an error.
    batch = torch.zeros(4, POSITIONS, dtype=torch.long, device="meta")
    with patch.object(model, "new_optimizer"):
        Peer(fresh_weights("meta"), Variant(compiled=False, dtype=torch.float32)).add_gradients(batch)
    print("OK: it is a true peer, and no pass waits for a value")


if __name__ == "__main__":
    main()
