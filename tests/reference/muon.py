"""Muon in float64, beside torch.optim.Muon.

That casts to bf16 for its iteration, which alone moves an update by some 3 to 5%. Here the cast is
turned off, so that the two differ only in how they keep a norm from 0.
"""

from unittest import mock

import torch
from torch import Tensor

from model import ARCHITECTURE

MOMENTUM, DECAY = 0.95, 0.1


def is_layer_matrix(name: str, tensor: Tensor) -> bool:
    return ".layers." in name and tensor.dim() == 2


def matrices(name: str, tensor: Tensor) -> tuple[Tensor, ...]:
    """Views: Q, K and V are three, and a gate is one of its own."""
    return tensor.chunk(3 if ".qkv." in name else 2 if ".up." in name and ARCHITECTURE.get("gated") else 1)


def orthogonalise(direction: Tensor) -> Tensor:
    if len(direction) > direction.shape[1]:
        return orthogonalise(direction.T).T
    x = direction / (direction.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return x


class Muon:
    """Steps `weights`, and a copy of each matrix through torch.optim.Muon on the same gradients."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        self.weights = weights
        self.momenta = {name: torch.zeros_like(tensor) for name, tensor in weights.items()}
        self.starts = [part.clone() for part in self.parts(weights)]
        self.copies = [start.clone().requires_grad_() for start in self.starts]
        self.stock = torch.optim.Muon(self.copies, momentum=MOMENTUM, weight_decay=DECAY)

    @staticmethod
    def parts(tensors: dict[str, Tensor]) -> list[Tensor]:
        return [part for name, tensor in tensors.items() for part in matrices(name, tensor.detach())]

    def step(self, rate: float) -> None:
        gradients = self.parts({name: tensor.grad for name, tensor in self.weights.items()})
        for weight, gradient, momentum, copy in zip(self.parts(self.weights), gradients, self.parts(self.momenta), self.copies):
            momentum.lerp_(gradient, 1 - MOMENTUM)
            size = max(1, len(weight) / weight.shape[1]) ** 0.5
            weight.mul_(1 - rate * DECAY).sub_(rate * size * orthogonalise(gradient.lerp(momentum, MOMENTUM)))
            copy.grad = gradient.clone()
        self.stock.param_groups[0]["lr"] = rate
        with mock.patch.object(Tensor, "bfloat16", Tensor.clone):
            self.stock.step()

    def distance_from_stock(self) -> float:
        """Between the two whole updates, over the size of ours."""
        ours = torch.cat([(part - start).flatten() for part, start in zip(self.parts(self.weights), self.starts)])
        stock = torch.cat([(copy.detach() - start).flatten() for copy, start in zip(self.copies, self.starts)])
        return ((ours - stock).norm() / ours.norm()).item()
