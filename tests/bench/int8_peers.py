#!/usr/bin/env python3
"""ONNX Runtime, OpenVINO and CTranslate2 in int8, each giving the mean of a BERT's last states.

    convert PEER FOLDER TEXTS MODEL                  writes the peer's MODEL; OpenVINO calibrates on the TEXTS
    rate PEER FOLDER TEXTS MODEL THREADS BATCH NPY   texts a second, without loading or tokenising; and saves the vectors
    first PEER FOLDER TEXTS MODEL THREADS            loads the model, prints the first text's vector, and waits for its input to end
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy
from tokenizers import Tokenizer

os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", ORT_DISABLE_TELEMETRY="1")  # a benchmark reports to no one

NAMES = ("input_ids", "attention_mask", "token_type_ids")
Inputs = dict[str, numpy.ndarray]


def tokenise(folder: str, path: str, batch: int, most: int | None = None) -> tuple[list[int], list[Inputs]]:
    """Batches of texts of like length, and the texts' numbers in that order."""
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    encodings = [tokenizer.encode(line) for line in Path(path).read_text().splitlines()[:most]]
    order = sorted(range(len(encodings)), key=lambda i: len(encodings[i]) * (batch > 1))
    batches = []
    for first in range(0, len(order), batch):
        some = [encodings[i] for i in order[first:first + batch]]
        for encoding in some:
            encoding.pad(len(some[-1]))
        batches.append({name: numpy.array([getattr(each, part) for each in some]) for name, part in zip(NAMES, ("ids", "attention_mask", "type_ids"))})
    return order, batches


def torch_model(folder: str, attention: str):
    """transformers' own masking does not trace into the pattern that the peers fuse, so this adds the mask as BERT first did."""
    import torch
    import transformers

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bert = transformers.AutoModel.from_pretrained(folder, attn_implementation=attention)

        def forward(self, input_ids, attention_mask, token_type_ids):
            mask = (1.0 - attention_mask[:, None, None, :].float()) * -10000.0
            return self.bert.encoder(self.bert.embeddings(input_ids, token_type_ids), attention_mask=mask).last_hidden_state

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return Encoder().eval(), tuple(torch.ones(2, 8, dtype=torch.long) for _ in NAMES)


def fusable_attention(layer, states, attention_mask, **_):
    """Nor does its attention trace into what ONNX Runtime fuses."""
    heads, size = layer.num_attention_heads, layer.attention_head_size
    query, key, value = (x.view(*x.shape[:-1], heads, size).permute(0, 2, 1, 3) for x in (layer.query(states), layer.key(states), layer.value(states)))
    mixed = ((query @ key.transpose(-1, -2) / size**0.5 + attention_mask).softmax(-1) @ value).permute(0, 2, 1, 3).contiguous()
    return mixed.view(*mixed.shape[:-2], heads * size), None


def convert_onnxruntime(folder: str, _texts: str, model: str) -> None:
    """Its optimiser for transformers, and then dynamic quantisation."""
    import onnx
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    encoder, example = torch_model(folder, "eager")
    type(encoder.bert.encoder.layer[0].attention.self).forward = fusable_attention
    torch.onnx.export(encoder, example, model, input_names=list(NAMES), output_names=["states"], opset_version=14, dynamo=False,
                      dynamic_axes={name: {0: "batch", 1: "length"} for name in (*NAMES, "states")})
    config = encoder.bert.config
    optimised = optimize_model(model, "bert", config.num_attention_heads, config.hidden_size)
    fused = optimised.get_fused_operator_statistics()
    assert fused["Attention"] == config.num_hidden_layers, fused
    quantize_dynamic(optimised.model, model, per_channel=True, reduce_range=True, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def convert_openvino(folder: str, texts: str, model: str) -> None:
    """NNCF's post-training quantisation, in its form for transformers."""
    import nncf
    import openvino

    encoder, example = torch_model(folder, "sdpa")
    converted = openvino.convert_model(encoder, example_input=dict(zip(NAMES, example)))
    samples = nncf.Dataset(tokenise(folder, texts, 1, 100)[1])
    openvino.save_model(nncf.quantize(converted, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=100), f"{model}.xml", compress_to_fp16=False)


def convert_ctranslate2(folder: str, _texts: str, model: str) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(folder).convert(model, quantization="int8", force=True)


def load_onnxruntime(model: str, threads: int) -> Callable[[Inputs], numpy.ndarray]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    return lambda inputs: session.run(None, inputs)[0]


def load_openvino(model: str, threads: int) -> Callable[[Inputs], numpy.ndarray]:
    """The cache of compiled models shortens each start but the first."""
    import openvino

    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "CACHE_DIR": f"{model}.cache"}
    request = openvino.Core().compile_model(f"{model}.xml", "CPU", settings).create_infer_request()
    return lambda inputs: request.infer(inputs, share_outputs=True)[0]


def load_ctranslate2(model: str, threads: int) -> Callable[[Inputs], numpy.ndarray]:
    import ctranslate2

    encoder = ctranslate2.Encoder(model, compute_type="int8", intra_threads=threads)

    def states(inputs: Inputs) -> numpy.ndarray:
        ids = [row[mask > 0].tolist() for row, mask in zip(inputs["input_ids"], inputs["attention_mask"])]
        return numpy.array(encoder.forward_batch(ids).last_hidden_state)

    return states


def load(peer: str, model: str, threads: str) -> Callable[[Inputs], numpy.ndarray]:
    for converters_need in ("torch", "transformers", "openvino.tools.ovc"):  # they would take most of a start
        sys.modules[converters_need] = None
    states = globals()[f"load_{peer}"](model, int(threads))

    def vectors(inputs: Inputs) -> numpy.ndarray:
        mask = inputs["attention_mask"].astype(numpy.float32)
        return (mask[:, None, :] @ states(inputs))[:, 0] / mask.sum(1, keepdims=True)

    return vectors


def convert(peer: str, folder: str, texts: str, model: str) -> None:
    globals()[f"convert_{peer}"](folder, texts, model)


def rate(peer: str, folder: str, texts: str, model: str, threads: str, batch: str, npy: str) -> None:
    vectors, (order, batches) = load(peer, model, threads), tokenise(folder, texts, int(batch))
    for inputs in (batches[0], batches[-1]):
        vectors(inputs)
    started = time.perf_counter()
    results = [vectors(inputs) for inputs in batches]
    print(len(order) / (time.perf_counter() - started))
    numpy.save(npy, numpy.concatenate(results)[numpy.argsort(order)])


def first(peer: str, folder: str, texts: str, model: str, threads: str) -> None:
    print(*load(peer, model, threads)(tokenise(folder, texts, 1, 1)[1][0])[0], flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
