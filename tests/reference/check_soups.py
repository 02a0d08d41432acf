#!/usr/bin/env python3
"""check_soups.py CKPT: makes ingredients like that checkpoint, and compares mcl-soup with NumPy."""

import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy
import safetensors.numpy
import xxhash


def write_like(template, path, make_values):
    """The same header and vocabulary, with other values and their checksums."""
    start = 8 + struct.unpack("<Q", template[:8])[0]
    parts = []
    for name, entry in list(json.loads(template[8:start]).items())[1:-1]:
        first, last = entry["data_offsets"]
        parts.append(template[start + first:start + last] if name == "vocabulary"
                     else make_values((last - first) // 4).astype("<f4").tobytes())
    sums = b"".join(struct.pack("<Q", xxhash.xxh3_64_intdigest(part)) for part in [*parts, template[:start]])
    Path(path).write_bytes(template[:start] + b"".join(parts) + sums)
    return path


def soup(*arguments):
    subprocess.run(["mcl-soup", "-q", "-o", "soup", *arguments], check=True)
    return {name: tensor for name, tensor in safetensors.numpy.load_file("soup").items() if tensor.dtype == "float32"}


def main(path):
    template, draw = Path(path).read_bytes(), numpy.random.default_rng(1)
    pair = [write_like(template, name, lambda size, values=values: numpy.resize(values, size))
            for name, values in (("a", [1, 2]), ("b", [3, 6]))]
    assert soup(*pair)["embeddings.token"][0, :2].tolist() == [2, 4]
    assert soup("--weights", "3,1", *pair)["embeddings.token"][0, :2].tolist() == [1.5, 3]

    paths = [write_like(template, f"{i}", lambda size: draw.normal(size=size) * 10.0 ** draw.integers(-3, 4, size)) for i in range(5)]
    ingredients = [safetensors.numpy.load_file(path) for path in paths]
    scores = numpy.array([0.5, 0.7, 0.1, 0.7, 0.65])
    numpy.savetxt("scores", scores)
    for options, weights in (([], None), (["--weights", "0.1,7,0,2.5,1e-3"], [0.1, 7, 0, 2.5, 1e-3]),
                             (["--method", "weighted", "--scores", "scores"], numpy.exp((scores - scores.mean()) / scores.std()))):
        for name, tensor in soup(*options, *paths).items():
            mean = numpy.average([each[name].astype("float64") for each in ingredients], 0, weights)
            assert not name.startswith("optimizer.")
            numpy.testing.assert_array_equal(tensor, mean.astype("float32"), name)


if __name__ == "__main__":
    main(sys.argv[1])
