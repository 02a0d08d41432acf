#!/usr/bin/env bash
# pytorch-alone.sh FROM TO: links PyTorch, NVIDIA's wheels and what PyTorch requires from one
# site-packages into another. NumPy and safetensors are not among them.
set -euo pipefail

mkdir -p "$2"
for name in torch torchgen functorch nvidia filelock fsspec jinja2 markupsafe mpmath networkx sympy typing_extensions.py; do
    ln -s "$1/$name" "$2/$name"
done
