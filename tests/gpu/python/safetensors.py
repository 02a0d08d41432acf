"""As much of `safetensors` as the replay uses, for machines that have PyTorch and nothing else."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch


class Tensors:
    def __init__(self, data: bytearray) -> None:
        end = 8 + int.from_bytes(data[:8], "little")
        self.entries, self.data = json.loads(data[8:end]), memoryview(data)[end:]

    def metadata(self) -> dict[str, str] | None:
        return self.entries.get("__metadata__")

    def keys(self) -> list[str]:
        return [name for name in self.entries if name != "__metadata__"]

    def get_tensor(self, name: str) -> torch.Tensor:
        entry = self.entries[name]
        values = self.data[slice(*entry["data_offsets"])]
        return torch.frombuffer(values, dtype={"F32": torch.float32}[entry["dtype"]]).view(entry["shape"]).clone()


@contextmanager
def safe_open(path: str, _framework: str) -> Iterator[Tensors]:
    yield Tensors(bytearray(Path(path).read_bytes()))
