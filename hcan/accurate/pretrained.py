"""A pretrained BERT or RoBERTa as plain arrays, by way of keras-hub."""

import contextlib
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from common.arrays import Arrays
from common.errors import WsdError
from common.files import file_digest

_FILES = ("config.json", "model.safetensors", "tokenizer.json")


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WsdError(f"{error}; this model needs: pip install '.[accurate]'") from None


class Pretrained:
    """`name` is a folder, or a model on Hugging Face, with the files that `_FILES` names."""

    def __init__(self, name: str) -> None:
        self.name, self.folder = name, Path(name).expanduser()
        source = f"local {self.folder.resolve().name}"
        if not self.folder.is_dir():
            if name.startswith(("/", ".", "~")):
                raise WsdError(f"{name}: no such folder")
            download, source = optional("huggingface_hub").hf_hub_download, f"Hugging Face {name}"
            with self._errors():
                [self.folder] = {Path(download(name, file)).parent for file in _FILES}
        digests = [file_digest(self.folder / file)[:6] for file in _FILES]
        self.provenance = {"source": source, "fingerprint": "".join(digests)}

    def arrays(self, layers: int = 0) -> Arrays:
        """The tokeniser, the embeddings and the lowest `layers`, or all, as `Transformer` takes."""
        optional("safetensors")
        hub = optional("keras_hub").models
        with self._errors():
            backbone = hub.Backbone.from_preset(os.fspath(self.folder), dtype="float32")
        if isinstance(backbone, hub.BertBackbone):
            positions = backbone.position_embedding.get_weights()[0]
            positions = positions + backbone.segment_embedding.get_weights()[0][0]
        elif isinstance(backbone, hub.RobertaBackbone):
            positions = backbone.embeddings.position_embedding.get_weights()[0]
        else:
            raise WsdError(f"{self.name}: a {type(backbone).__name__}, not a BERT or a RoBERTa")
        if layers > backbone.num_layers:
            raise WsdError(f"{self.name}: has {backbone.num_layers} layers, not {layers}")
        gain, shift = backbone.embeddings_layer_norm.get_weights()
        arrays = {"pieces": backbone.token_embedding.get_weights()[0], "positions": positions}
        arrays |= {"gain": gain, "shift": shift}
        for number, layer in enumerate(backbone.transformer_layers[: layers or None]):
            arrays |= {f"{number}.{name}": array for name, array in _block(layer).items()}
        return {name: array.astype(np.float16) for name, array in arrays.items()} | {
            "tokenizer": np.fromfile(self.folder / "tokenizer.json", np.uint8),
            "layers": np.array(layers or backbone.num_layers),
            "heads": np.array(backbone.num_heads),
            "epsilon": np.array(backbone.embeddings_layer_norm.epsilon),
        }

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub's client and the converters raise many kinds
            cause = str(error).strip().partition("\n")[0]
            raise WsdError(f"{self.name}: can't be loaded as an encoder ({cause})") from None


def _block(layer: Any) -> Arrays:
    names = {
        "query": "query",
        "key": "key",
        "value": "value",
        "attention_output": "merge",
        "self_attention_layer_norm": "attention_norm",
        "feedforward_intermediate_dense": "expand",
        "feedforward_output_dense": "contract",
        "feedforward_layer_norm": "output_norm",
    }
    arrays = {}
    for weight in layer.weights:
        owner, kind = weight.path.split("/")[-2:]
        name, array = names[owner], weight.numpy()
        if kind in ("bias", "beta"):
            arrays[f"{name}_bias"] = array.ravel()
        elif array.ndim == 3:  # with an axis of heads
            width = array.shape[-1] if name == "merge" else len(array)
            arrays[name] = array.reshape(width, width)
        else:
            arrays[name] = array
    return arrays
