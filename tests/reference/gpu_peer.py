"""An MCL training step as a careful user would write it for a GPU: the peer for --device cuda.

courses.py is the faster on a CPU, where skipping rows pays and nothing waits. Here:

- Each pass runs backward at once, so only one pass's activations are alive.
- No shape depends on the data, so the host never waits and nothing is compiled twice. The
  self-correction passes therefore take every sequence and every picked position, and give weight 0
  to what they do not score. With a fresh discriminator, mcl-train takes every sequence too.
- The embeddings, the layers, the heads with their losses, and sampling are all compiled.
- The states between layers are bf16, as ours are, where autocast alone would leave them float32.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention.flex_attention import flex_attention

import courses
import model
from courses import ALL_LOSSES, MASK_ID, as_flags, pick_count, pick_inner, total_loss
from model import Weights, linear, norm

CLIP = 2.0


@dataclass(frozen=True)
class Variant:
    dropout: float = 0.1
    flex: bool = False  # FlexAttention has no dropout, so it serves the encoders that have none
    compiled: bool = True
    dtype: torch.dtype = torch.bfloat16


def embed(weights: Weights, ids: Tensor, dropout: float, dtype: torch.dtype) -> Tensor:
    x = F.embedding(ids, weights["token"]) + weights["position"][:ids.shape[1]]
    return F.dropout(norm(weights, "norm", x), dropout).to(dtype)


def block(weights: Weights, x: Tensor, bias: Tensor, dropout: float, flex: bool) -> Tensor:
    """model.block, with `bias` as [heads, query, key]."""
    batch, length, hidden = x.shape
    query, key, value = linear(weights, "attention.qkv", x).view(batch, length, 3, len(bias), -1).permute(2, 0, 3, 1, 4)
    if flex:
        mixed = flex_attention(query, key, value, lambda score, _, head, row, column: score + bias[head, row, column])
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, bias[None], dropout)
    attended = linear(weights, "attention.out", mixed.transpose(1, 2).reshape(batch, length, hidden))
    x = norm(weights, "attention.norm", x + F.dropout(attended, dropout)).to(x.dtype)
    fed = linear(weights, "ffn.down", F.gelu(linear(weights, "ffn.up", x)))
    return norm(weights, "ffn.norm", x + F.dropout(fed, dropout)).to(x.dtype)


def logits_at(weights: Weights, states: Tensor, positions: Tensor) -> Tensor:
    """positions [batch, count] -> [batch * count, vocabulary]"""
    picked = states.gather(1, positions[..., None].expand(-1, -1, states.shape[-1]))
    return model.vocabulary_logits(weights, picked.flatten(0, 1))


def generator_head(weights: Weights, states: Tensor, positions: Tensor, original: Tensor,
                   scored: Tensor) -> tuple[Tensor, Tensor]:
    logits = logits_at(weights, states, positions)
    each = F.cross_entropy(logits.float(), original.gather(1, positions).flatten(), reduction="none")
    return (each * scored.gather(1, positions).flatten()).mean(), logits.detach()


def detection_head(weights: Weights, states: Tensor, truth: Tensor, scored: Tensor) -> tuple[Tensor, Tensor]:
    logits = F.linear(states, weights["weight"], weights["bias"]).squeeze(-1).float()
    each = F.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none")
    return (each * scored).mean(), logits.detach()


def within(weights: Weights, prefix: str) -> Weights:
    """Under their short names, so that layers and heads of one shape share their compiled code."""
    return {name.removeprefix(prefix): tensor for name, tensor in weights.items() if name.startswith(prefix)}


def layers_of(weights: Weights, encoder: str) -> list[Weights]:
    depth = sum(name.startswith(encoder) and name.endswith("qkv.weight") for name in weights)
    return [within(weights, f"{encoder}.layers.{n}.") for n in range(depth)]


@cache
def compiled(function: Callable) -> Callable:
    torch._dynamo.config.recompile_limit = 64
    return torch.compile(function, dynamic=False, fullgraph=True)


class Peer:
    def __init__(self, weights: Weights, variant: Variant, wanted: tuple[str, ...] = ALL_LOSSES) -> None:
        self.weights, self.variant, self.wanted = weights, variant, wanted
        self.optimizer = model.new_optimizer(weights, lr=1e-9)
        self.losses: dict[str, Tensor] = {}
        self.embeddings = within(weights, "embeddings.")
        self.device = self.embeddings["token"].device
        self.buckets = model.relative_buckets(len(self.embeddings["position"]), self.device)
        self.layers = {encoder: layers_of(weights, encoder) for encoder in ("generator", "discriminator")}

    def call(self, function: Callable, *arguments: object) -> Tensor | tuple[Tensor, Tensor]:
        dtype = self.variant.dtype
        with nullcontext() if dtype == torch.float32 else torch.autocast(self.device.type, dtype):
            return (compiled(function) if self.variant.compiled else function)(*arguments)

    def encode(self, encoder: str, ids: Tensor, dropout: float) -> Tensor:
        length = ids.shape[1]
        bias = F.embedding(self.buckets[:length, :length], self.weights[f"{encoder}.relative_bias"])
        bias = bias.permute(2, 0, 1).contiguous().to(self.variant.dtype)
        x = self.call(embed, self.embeddings, ids, dropout, self.variant.dtype)
        for layer in self.layers[encoder]:
            x = self.call(block, layer, x, bias, dropout, self.variant.flex and dropout == 0)
        return x

    def learn(self, name: str, loss: Tensor) -> None:
        total_loss({name: loss}).backward()
        self.losses[name] = loss.detach()

    def restore(self, name: str, ids: Tensor, positions: Tensor, original: Tensor, scored: Tensor) -> Tensor:
        loss, logits = self.call(generator_head, self.weights, self.encode("generator", ids, 0.0), positions, original, scored)
        self.learn(name, loss)
        return logits

    def detect(self, name: str, ids: Tensor, truth: Tensor, scored: Tensor) -> Tensor:
        head = within(self.weights, f"discriminator.heads.{name.removeprefix('re-')}.")
        loss, logits = self.call(detection_head, head, self.encode("discriminator", ids, self.variant.dropout), truth, scored)
        self.learn(name, loss)
        return logits

    def fill(self, ids: Tensor, positions: Tensor, logits: Tensor) -> Tensor:
        return ids.scatter(1, positions, self.call(courses.sample, logits).view_as(positions))

    def replacement_course(self, lm: str, head: str, original: Tensor, corrupted: Tensor, picks: Tensor) -> None:
        positions, everywhere = picks.sort().values, torch.ones_like(original, dtype=torch.bool)
        logits = self.restore(lm, corrupted, positions, original, everywhere)
        if head not in self.wanted:
            return
        filled = self.fill(original, positions, logits)
        del logits
        truth = filled == original
        flagged = self.detect(head, filled, truth, everywhere) < 0
        caught = flagged & ~truth
        if f"re-{lm}" in self.wanted:
            self.restore(f"re-{lm}", torch.where(caught, corrupted, original), positions, original, caught)
        if f"re-{head}" in self.wanted:
            self.detect(f"re-{head}", torch.where(caught, original, filled), truth, flagged == truth)

    def cut(self, rows: Tensor) -> Tensor:
        """To the model's positions, keeping the last token."""
        return torch.cat((rows[:, :-1][:, :len(self.buckets) - 1], rows[:, -1:]), 1)

    def insertion_course(self, original: Tensor) -> None:
        batch, length = original.shape
        count = pick_count(length)
        positions = pick_inner(batch, length + count, count, self.device).sort().values
        inserted = as_flags(positions, length + count)
        ids = original.gather(1, (~inserted).cumsum(1) - 1).masked_fill(inserted, MASK_ID)
        with torch.no_grad():
            states = self.encode("generator", self.cut(ids), 0.0)
            logits = self.call(logits_at, self.weights, states, positions.clamp(max=states.shape[1] - 1))
        filled, truth = self.cut(self.fill(ids, positions, logits)), self.cut(~inserted)
        del states, logits
        self.detect("itd", filled, truth, torch.ones_like(truth))

    def add_gradients(self, original: Tensor) -> dict[str, Tensor]:
        """Draws as courses.step_losses does, and returns the same losses."""
        batch, length = original.shape
        if "mlm" in self.wanted:
            picks = pick_inner(batch, length, pick_count(length), self.device)
            self.replacement_course("mlm", "rtd", original, original.scatter(1, picks, MASK_ID), picks)
        if "slm" in self.wanted:
            cycle = pick_inner(batch, length, max(2, pick_count(length)), self.device)
            swapped = original.scatter(1, cycle, original.gather(1, cycle.roll(1, 1)))
            self.replacement_course("slm", "std", original, swapped, cycle)
        if "itd" in self.wanted:
            self.insertion_course(original)
        return self.losses

    def step(self, original: Tensor) -> Tensor:
        """Returns the total loss, without waiting for it."""
        self.optimizer.zero_grad()
        loss = total_loss(self.add_gradients(original))
        torch.nn.utils.clip_grad_norm_(self.weights.values(), CLIP)
        self.optimizer.step()
        return loss
