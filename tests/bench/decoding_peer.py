#!/usr/bin/env python3
"""Greedy keyphrases from one of our BERT checkpoints, in PyTorch with a cache. Prints documents a second.

    decoding_peer.py CHECKPOINT TOKENIZER DOCUMENTS THREADS BATCH PHRASES

Documents are batched by length, a finished one leaves its batch, and the word head runs only where it could change the
choice, as ours does. The time leaves out loading, tokenising and writing the PHRASES.
"""

import json
import sys
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor

sys.path.insert(0, str(Path(__file__).parent.parent / "reference"))
import model
import pointer
from bench import keep_freed_memory

PAD, UNKNOWN, BEGIN, END, MASK = 0, 100, 101, 102, 103


class Encoder:
    def __init__(self, path: str) -> None:
        with safe_open(path, "pt") as file:
            self.sizes, self.task = (json.loads(file.metadata()[key]) for key in ("architecture", "task"))
        self.weights = model.read_tensors(path)
        model.NORM_EPSILON = self.sizes["epsilon"]

    def run(self, ids: Tensor, positions: Tensor, kind: int, cache: Tensor, column: int, seen: Tensor) -> Tensor:
        """The cache is [layer, key or value, row, head, column, size], and gains the ids' from that column on."""
        weights, (rows, length) = self.weights, ids.shape
        x = weights["embeddings.token"][ids] + weights["embeddings.position"][positions] + weights["embeddings.type"][kind]
        x = model.norm(weights, "embeddings.norm", x)
        for number, kept in enumerate(cache[:, :, :rows, :, :column + length]):
            layer = f"discriminator.layers.{number}"
            qkv = model.linear(weights, f"{layer}.attention.qkv", x).view(rows, length, 3, self.sizes["heads"], -1).permute(2, 0, 3, 1, 4)
            kept[:, :, :, column:] = qkv[1:]
            mixed = F.scaled_dot_product_attention(qkv[0], kept[0], kept[1], seen[:, None, None, :column + length])
            x = model.norm(weights, f"{layer}.attention.norm", x + model.linear(weights, f"{layer}.attention.out", mixed.transpose(1, 2).flatten(2)))
            fed = model.linear(weights, f"{layer}.ffn.down", F.gelu(model.linear(weights, f"{layer}.ffn.up", x)))
            x = model.norm(weights, f"{layer}.ffn.norm", x + fed)
        return x

    def outputs(self, states: Tensor) -> tuple[Tensor, ...]:
        return model.linear(self.weights, "discriminator.pointer.out", states).split(pointer.OUTPUTS, -1)


def choose(encoder: Encoder, states: Tensor, ids: Tensor, looks: Tensor, ways: Tensor) -> Tensor:
    """A piece, or the vocabulary's size and more for the three marks."""
    chances = torch.zeros(len(ids), encoder.sizes["vocab_size"] + 3).scatter_add_(1, ids, ways[:, :1] * looks)
    chances[:, -3:], chances[:, [PAD, BEGIN, END, MASK]] = ways[:, 2:], -1
    best = chances.topk(2)
    tokens, unsure = best.indices[:, 0], (best.values[:, 0] - best.values[:, 1] <= ways[:, 1]).nonzero()[:, 0]
    if len(unsure):
        generated = model.vocabulary_logits(encoder.weights, states[unsure]).softmax(-1)
        tokens[unsure] = (chances[unsure] + F.pad(ways[unsure, 1:2] * generated, (0, 3))).argmax(1)
    return tokens


def decode(encoder: Encoder, sources: list[list[int]]) -> list[list[int]]:
    pieces, room = encoder.sizes["vocab_size"], encoder.task["phrases"]["target_len"]
    ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, sources)), batch_first=True)
    (rows, width), heads = ids.shape, encoder.sizes["heads"]
    cache = torch.empty(encoder.sizes["layers"], 2, rows, heads, width + room, encoder.sizes["hidden"] // heads)
    seen, places, lengths = F.pad(ids != PAD, (0, room), value=True), torch.arange(width), (ids != PAD).sum(1)
    keys, hints = encoder.outputs(encoder.run(ids, places, 0, cache, 0, seen))[:2]
    targets, numbers = [[] for _ in sources], torch.arange(rows)
    follows, follows_two, spelt, covered = torch.zeros(4, rows, width, dtype=torch.bool)
    inputs, (open_pieces, last_phrase, is_past) = torch.full((rows,), BEGIN), torch.zeros(3, rows, dtype=torch.long)
    for step in range(room):
        states = encoder.run(inputs[:, None], lengths[:, None] + step, 1, cache, width + step, seen)[:, 0]
        query, gate, weights = encoder.outputs(states)[2:]
        distances = places - last_phrase[:, None]
        cues = torch.stack([follows, follows_two, distances <= 0, distances.clamp(min=1).log(), covered], -1)
        scores = keys @ query[..., None] / 8 + cues @ (weights + torch.tensor(pointer.FIRST_CUE_WEIGHTS))[..., None]
        looks = scores[..., 0].masked_fill(ids == PAD, -torch.inf).softmax(-1)
        mark = torch.where(open_pieces > 0, 2, 3 + is_past)
        allowed = (torch.arange(5) < 2) | (torch.arange(5) == mark[:, None])
        tokens = choose(encoder, states, ids, looks, (gate + (looks[:, None] @ hints)[:, 0]).masked_fill(~allowed, -torch.inf).softmax(-1))
        for number, token in zip(numbers.tolist(), tokens.tolist()):
            targets[number].append(token)

        # `spelt` marks the places just after the whole of the open phrase.
        for row, place in (spelt & (tokens == pieces)[:, None]).nonzero().flip(0).tolist():
            last_phrase[row] = place - open_pieces[row]
            covered[row, last_phrase[row]:place] = True
        matches = ids == tokens[:, None]
        follows, follows_two, spelt = (F.pad(matches & before, (1, -1)) for before in (True, follows, spelt | (open_pieces == 0)[:, None]))
        open_pieces, is_past = (open_pieces + 1) * (tokens < pieces), is_past | (tokens == pieces + 1)
        inputs = torch.where(tokens < pieces, tokens, torch.where(tokens == pieces, END, MASK))

        # The last rows take the places of those that have finished, so that little of the cache moves.
        is_going = tokens != pieces + 2
        count = int(is_going.sum())
        if count == 0:
            break
        if count < len(tokens):
            order, gaps, movers = torch.arange(count), (~is_going[:count]).nonzero()[:, 0], count + is_going[count:].nonzero()[:, 0]
            order[gaps], cache[:, :, gaps] = movers, cache[:, :, movers]
            ids, seen, lengths, keys, hints, numbers, follows, follows_two, spelt, covered, inputs, open_pieces, last_phrase, is_past = (
                each[order] for each in (ids, seen, lengths, keys, hints, numbers, follows, follows_two, spelt, covered, inputs, open_pieces,
                                         last_phrase, is_past))
    return targets


def main(checkpoint: str, tokenizer_path: str, documents: str, threads: str, batch: str, phrases: str) -> None:
    keep_freed_memory()
    torch.set_num_threads(int(threads))
    encoder, tokenizer = Encoder(checkpoint), Tokenizer.from_file(tokenizer_path)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    rows = map(json.loads, Path(documents).read_text().splitlines())
    sources = [tokenizer.encode(row["title"], row["abstract"]).ids[:-1][:encoder.task["seq_len"] - 1] + [END] for row in rows]
    order, targets = sorted(range(len(sources)), key=lambda i: len(sources[i])), {}
    with torch.inference_mode():
        decode(encoder, sources[:2])
        started = time.perf_counter()
        for some in (order[first:first + int(batch)] for first in range(0, len(order), int(batch))):
            targets.update(zip(some, decode(encoder, [sources[i] for i in some])))
        print(len(sources) / (time.perf_counter() - started))
    shift = pointer.SEPARATOR - encoder.sizes["vocab_size"]
    finished = (pointer.phrases_of([token + shift * (token + shift >= pointer.SEPARATOR) for token in targets[i]])[0] for i in range(len(sources)))
    Path(phrases).write_text("".join(json.dumps({"keyphrases": tokenizer.decode_batch(each)}) + "\n" for each in finished))


if __name__ == "__main__":
    main(*sys.argv[1:])
