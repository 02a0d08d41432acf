#!/usr/bin/env python3
"""Compares mcl-predict's guesses and scores with others'. Each command fails unless they agree.

    guesses FOLDER CKPT TEXT    with the fill-mask pipeline of transformers
    masked FOLDER CKPT TEXT     with the pseudo-likelihoods of its masked-word model
    detected FOLDER CKPT TEXT   with its ELECTRA
    ours CKPT TEXT              both scores with model.py, in float64
"""

import sys

import torch
import torch.nn.functional as F
import transformers

import model as reference
from check_hub import agree, lines_of, load, predict, run
from check_steps import require

MASK = 4  # in our own vocabularies, where <s> is 0 and </s> is 2


def guesses(folder, checkpoint, text):
    model, tokenizer = load(folder, "ForMaskedLM")
    pipeline = transformers.pipeline("fill-mask", model=model, tokenizer=tokenizer, device="cpu")
    theirs = []
    for index, line in enumerate(lines_of(text)):
        found = pipeline(line.replace("<mask>", tokenizer.mask_token))
        for blank, best in enumerate(found if isinstance(found[0], list) else [found]):
            theirs += [(str(index), str(blank), tokenizer.convert_ids_to_tokens(each["token"]), each["score"]) for each in best]
    rows = predict(checkpoint, text, "--task", "fill")[1:]
    require([(row[0], row[1], row[4]) for row in rows] == [row[:3] for row in theirs], f"{rows} are not {theirs}")
    agree([[torch.tensor(float(row[3])).log()] for row in rows], torch.tensor([row[3:] for row in theirs]).log(),
          "guesses' log probabilities")


def pseudo_likelihood(logits_of, ids, mask):
    positions = torch.arange(1, len(ids) - 1)
    copies = ids.repeat(len(positions), 1)
    copies[positions - 1, positions] = mask
    return -F.cross_entropy(logits_of(copies)[positions - 1, positions], ids[positions], reduction="sum")


def scores_agree(checkpoint, text, way, sequences, score):
    """A score is a sum, so its error is taken for each token."""
    rows = predict(checkpoint, text, "--task", "score", "--score-by", way)[1:]
    agree([[float(row[1]) / (len(ids) - 2)] for row, ids in zip(rows, sequences, strict=True)],
          torch.tensor([[score(ids) / (len(ids) - 2)] for ids in sequences]), f"scores by {way}")


def encoded(tokenizer, text):
    return [torch.tensor(ids) for ids in tokenizer(lines_of(text)).input_ids]


def masked(folder, checkpoint, text):
    model, tokenizer = load(folder, "ForMaskedLM")
    scores_agree(checkpoint, text, "pseudo-likelihood", encoded(tokenizer, text),
                 lambda ids: pseudo_likelihood(lambda copies: model(copies).logits, ids, tokenizer.mask_token_id))


def detected(folder, checkpoint, text):
    """Their logits are positive for "replaced"."""
    model, tokenizer = load(folder, "ForPreTraining")
    scores_agree(checkpoint, text, "detector", encoded(tokenizer, text),
                 lambda ids: F.logsigmoid(-model(ids[None]).logits[0, 1:-1]).sum())


def ours(checkpoint, text):
    weights = {name: tensor.double() for name, tensor in reference.read_tensors(checkpoint).items()}
    lines = run("mcl-tokenize", "-q", "--vocab", checkpoint, "--documents", "line", "--format", "ids", text).splitlines()
    sequences = [torch.tensor([0, *map(int, line.split()), 2]) for line in lines]

    def word_logits(copies):
        return reference.vocabulary_logits(weights, reference.encode(weights, "generator", copies))

    def detect(ids):
        states = reference.encode(weights, "discriminator", ids[None])
        return F.logsigmoid(reference.original_logits(weights, "rtd", states)[0, 1:-1]).sum()

    scores_agree(checkpoint, text, "pseudo-likelihood", sequences, lambda ids: pseudo_likelihood(word_logits, ids, MASK))
    scores_agree(checkpoint, text, "detector", sequences, detect)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    commands = {command.__name__: command for command in (guesses, masked, detected, ours)}
    arguments = sys.argv[1:] + ["+"]
    while arguments:
        end = arguments.index("+")
        commands[arguments[0]](*arguments[1:end])
        arguments = arguments[end + 1:]
