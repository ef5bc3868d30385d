"""Hands a transformer's weights to CTranslate2, rounded to fit 8 bits."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs

from wsd_tag.arrays import Arrays
from wsd_tag.balanced.system import ENCODER_FILES

# Without VNNI, an x86 CPU adds two products of a weight and a byte in 16 bits. With weights up to
# 127 that sum saturates, and the model would answer worse there than elsewhere.
_LARGEST = 63


def encoder_files(encoder: Arrays) -> Arrays:
    """The bytes of each of `ENCODER_FILES`. `encoder` is as `Pretrained.arrays` gives it."""
    weights = {name: own.astype(np.float32) for name, own in encoder.items() if own.ndim}
    layers = specs.TransformerEncoderSpec(
        int(encoder["layers"]),
        int(encoder["heads"]),
        pre_norm=False,
        activation=specs.Activation.GELUTanh,
        layernorm_embedding=True,
    )
    layers.scale_embeddings = False
    _set_rounded(layers.embeddings[0], weights["pieces"], np.iinfo(np.int8).max)
    layers.position_encodings.encodings = weights["positions"]
    layers.layernorm_embedding.gamma = weights["gain"]
    layers.layernorm_embedding.beta = weights["shift"]
    for number, layer in enumerate(layers.layer):
        _fill_layer(layer, {name.removeprefix(f"{number}."): own for name, own in weights.items()})

    model = specs.TransformerEncoderModelSpec(layers)
    # It is given ids, but insists on a name for each piece.
    model.register_vocabulary([str(number) for number in range(len(weights["pieces"]))])
    model.config.unk_token = model.config.bos_token = model.config.eos_token = "0"
    model.config.layer_norm_epsilon = float(encoder["epsilon"])
    model.validate()
    model.optimize()
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        return {name: np.fromfile(Path(folder, name), np.uint8) for name in ENCODER_FILES}


def _fill_layer(layer: Any, weights: Arrays) -> None:
    """Its matrices are [outputs, inputs], and ours are [inputs, outputs]."""
    attention, feed_forward = layer.self_attention, layer.ffn
    for linear, parts in (
        (attention.linear[0], ("query", "key", "value")),
        (attention.linear[1], ("merge",)),
        (feed_forward.linear_0, ("expand",)),
        (feed_forward.linear_1, ("contract",)),
    ):
        _set_rounded(linear, np.concatenate([weights[part].T for part in parts]), _LARGEST)
        linear.bias = np.concatenate([weights[f"{part}_bias"] for part in parts])
    for owner, part in ((attention, "attention_norm"), (feed_forward, "output_norm")):
        owner.layer_norm.gamma = weights[part]
        owner.layer_norm.beta = weights[f"{part}_bias"]


def _set_rounded(layer: Any, matrix: np.ndarray, largest: int) -> None:
    """Each of the matrix's rows has its own scale."""
    layer.weight_scale = largest / np.maximum(np.abs(matrix).max(axis=1), 1e-6)
    layer.weight = np.rint(matrix * layer.weight_scale[:, None]).astype(np.int8, order="C")
