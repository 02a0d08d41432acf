#!/usr/bin/env python3
"""The peers of mcl-finetune and mcl-predict. Each prints a rate, which leaves out loading the model.

    finetune FOLDER MRPC THREADS       sequences a second, in transformers
    pairs FOLDER STSB THREADS          pairs a second, in sentence-transformers' model and loss
    embed FOLDER TEXT LENGTH THREADS   tokens a second, in transformers, with each line cut to that length
    predict ONNX FOLDER MRPC THREADS   sequences a second, in ONNX Runtime
    encode MODEL TEXT THREADS          MB a second, in SentencePiece's batch encoder
    product THREADS                    GFLOP/s of a large float32 product, at the best of PyTorch and NumPy
"""

import sys
import time
from pathlib import Path

BATCH = 32


def read_mrpc(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines()[1:]]


def start_transformers(threads):
    import torch
    import transformers

    sys.path.insert(0, str(Path(__file__).parent.parent / "reference"))
    from bench import keep_freed_memory

    keep_freed_memory()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(int(threads))
    return torch, transformers


def finetune(folder, path, threads):
    torch, transformers = start_transformers(threads)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-5, fused=True)
    rows = read_mrpc(path)
    batches = []
    for first in range(0, len(rows), BATCH):
        labels, _, _, *texts = map(list, zip(*rows[first:first + BATCH]))
        batches.append({**tokenizer(*texts, padding=True, return_tensors="pt"), "labels": torch.tensor(list(map(int, labels)))})

    def learn(some):
        started = time.perf_counter()
        for batch in some:
            model(**batch).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        return time.perf_counter() - started

    learn(batches[:2])
    print(len(rows) / learn(batches))


def pairs(folder, path, threads):
    torch, _ = start_transformers(threads)
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss

    model = SentenceTransformer(folder, device="cpu").train()
    loss, optimizer = CosineSimilarityLoss(model), torch.optim.AdamW(model.parameters(), 3e-5, fused=True)
    rows = [row[7:] for row in read_mrpc(path)]
    batches = []
    for first in range(0, len(rows), BATCH):
        *texts, scores = map(list, zip(*rows[first:first + BATCH]))
        batches.append((list(map(model.preprocess, texts)), torch.tensor(list(map(float, scores))) / 5))

    def learn(some):
        started = time.perf_counter()
        for features, scores in some:
            loss([dict(each) for each in features], scores).backward()
            optimizer.step()
            optimizer.zero_grad()
        return time.perf_counter() - started

    learn(batches[:2])
    print(len(rows) / learn(batches))


def embed(folder, path, length, threads):
    torch, transformers = start_transformers(threads)
    model, tokenizer = transformers.AutoModel.from_pretrained(folder).eval(), transformers.AutoTokenizer.from_pretrained(folder)
    inputs = [tokenizer(line, truncation=True, max_length=int(length), return_tensors="pt") for line in Path(path).read_text().splitlines()]
    with torch.inference_mode():
        model(**tokenizer("To read the weights in.", return_tensors="pt"))
        started = time.perf_counter()
        for one in inputs:
            model(**one).last_hidden_state.mean(1)
    print(sum(one.input_ids.numel() for one in inputs) / (time.perf_counter() - started))


def predict(onnx, folder, path, threads):
    import numpy
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(onnx, options)
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    encodings = sorted(tokenizer.encode_batch([(row[3], row[4]) for row in read_mrpc(path)]), key=len)
    parts = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
    started = time.perf_counter()
    for batch in (encodings[first:first + BATCH] for first in range(0, len(encodings), BATCH)):
        for encoding in batch:
            encoding.pad(len(batch[-1]))
        session.run(None, {name: numpy.array([getattr(encoding, part) for encoding in batch]) for name, part in parts.items()})
    print(len(encodings) / (time.perf_counter() - started))


def encode(model, path, threads):
    import sentencepiece

    encoder, lines = sentencepiece.SentencePieceProcessor(model), Path(path).read_bytes().decode().split("\n")
    started = time.perf_counter()
    encoder.encode(lines, num_threads=int(threads))
    print(Path(path).stat().st_size / (time.perf_counter() - started) / 1e6)


def product(threads):
    import os

    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = threads
    import torch

    torch.set_num_threads(int(threads))
    size, seconds = 3072, []
    for matrix in (torch.rand(size, size), torch.rand(size, size).numpy()):
        for _ in range(5):
            started = time.perf_counter()
            matrix @ matrix
            seconds.append(time.perf_counter() - started)
    print(2e-9 * size**3 / min(seconds))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
