"""A pretrained BERT or RoBERTa, read from Hugging Face's files into plain arrays."""

import contextlib
import importlib
import json
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from common.files import file_digest
from wsd_tag.arrays import Arrays
from wsd_tag.balanced.pieces import compiled_tokenizer
from wsd_tag.errors import WsdError

_CONFIG = "config.json"
_WEIGHTS = "model.safetensors"
_TOKENIZER = "tokenizer.json"
_FILES = (_CONFIG, _WEIGHTS, _TOKENIZER)
_MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
_GELUS = ("gelu", "gelu_new", "gelu_pytorch_tanh")
_PIECES = "embeddings.word_embeddings.weight"
# Our name for each part of a layer, and the checkpoint's.
_LAYER_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


def optional(module: str) -> ModuleType:
    """Imports a library that only this model needs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WsdError(f"{error}; this model needs: pip install '.[accurate]'") from None


class Pretrained:
    """`name` is a folder, or a model on Hugging Face, with the files that `_FILES` names."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = Path(name).expanduser()
        if self.folder.is_dir():
            source = f"local {self.folder.resolve().name}"
        else:
            source = f"Hugging Face {name}"
            self.folder = self._downloaded()
        digests = [file_digest(self.folder / file)[:6] for file in _FILES]
        self.provenance = {"source": source, "fingerprint": "".join(digests)}

    def _downloaded(self) -> Path:
        """The folder in Hugging Face's cache that holds the files."""
        if self.name.startswith(("/", ".", "~")):
            raise WsdError(f"{self.name}: no such folder")
        hub = optional("huggingface_hub")
        with self._errors():
            folders = {Path(hub.hf_hub_download(self.name, file)).parent for file in _FILES}
            [folder] = folders  # each revision has a folder, and the files must be of one
        return folder

    def arrays(self, layers: int = 0) -> Arrays:
        """The tokeniser, the embeddings and the lowest `layers`, or all, as `Block` takes them."""
        safetensors = optional("safetensors")
        optional("tokenizers")
        with self._errors():
            config = self._config()
            available = config["num_hidden_layers"]
            if layers > available:
                raise WsdError(f"{self.name}: has {available} layers, not {layers}")
            layers = layers or available
            with safetensors.safe_open(self.folder / _WEIGHTS, "numpy") as file:
                checkpoint = _Checkpoint(file)
                weights = _embeddings(checkpoint, config)
                for number in range(layers):
                    weights |= _layer(checkpoint, number)
            tokenizer = np.fromfile(self.folder / _TOKENIZER, np.uint8)
            if compiled_tokenizer(tokenizer).get_vocab_size() > len(weights["pieces"]):
                raise ValueError(f"{_TOKENIZER} has more pieces than {_WEIGHTS}")
            return weights | {
                "tokenizer": tokenizer,
                "layers": np.array(layers),
                "heads": np.array(config["num_attention_heads"]),
                "epsilon": np.array(config.get("layer_norm_eps", 1e-12)),
            }

    def _config(self) -> dict[str, Any]:
        """Refuses a network that `Block` would compute wrongly."""
        config = json.loads((self.folder / _CONFIG).read_bytes())
        if (model_type := config["model_type"]) not in _MODEL_TYPES:
            raise WsdError(f"{self.name}: a {model_type} model, not a BERT or a RoBERTa")
        supported = {
            "hidden_act": _GELUS,
            "position_embedding_type": ("absolute",),
            "is_decoder": (False,),
        }
        for key, values in supported.items():
            if key in config and config[key] not in values:
                raise WsdError(f"{self.name}: its {key} is {config[key]}, not {values[0]}")
        return config

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except WsdError:
            raise
        except Exception as error:  # the hub's client and the two parsers raise many kinds
            cause = str(error).strip().partition("\n")[0]
            if isinstance(error, KeyError):
                cause = f"it lacks {cause}"
            raise WsdError(f"{self.name}: can't be loaded as an encoder ({cause})") from None


class _Checkpoint:
    """The tensors of an open safetensors file, under the names that a bare encoder gives them.

    A model with a task's head puts a prefix such as "bert." before them, and early checkpoints call
    a normalisation's weight and bias gamma and beta.
    """

    def __init__(self, file: Any) -> None:
        optional("ml_dtypes")  # teaches NumPy bfloat16
        self._file = file
        stored_names = file.keys()
        piece_tables = [name for name in stored_names if name.endswith(_PIECES)]
        prefix = piece_tables[0].removesuffix(_PIECES) if piece_tables else ""
        self._stored_names = {}
        for stored_name in stored_names:
            name = stored_name.removeprefix(prefix)
            name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
            self._stored_names[name] = stored_name

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._stored_names[name]).astype(np.float32, copy=False)


def _embeddings(checkpoint: _Checkpoint, config: dict[str, Any]) -> Arrays:
    positions = checkpoint["embeddings.position_embeddings.weight"]
    if config["model_type"] != "bert":
        # RoBERTa's first position comes just after the id of its padding piece.
        positions = positions[config.get("pad_token_id", 1) + 1 :]
    # Every piece has token type 0, so that type's vector can be part of each position's.
    token_type = checkpoint["embeddings.token_type_embeddings.weight"][0]
    arrays = {
        "pieces": checkpoint[_PIECES],
        "positions": positions + token_type,
        "gain": checkpoint["embeddings.LayerNorm.weight"],
        "shift": checkpoint["embeddings.LayerNorm.bias"],
    }
    return {name: array.astype(np.float16) for name, array in arrays.items()}


def _layer(checkpoint: _Checkpoint, number: int) -> Arrays:
    """The checkpoint's matrices are [outputs, inputs], and ours are [inputs, outputs]."""
    arrays = {}
    for ours, theirs in _LAYER_PARTS.items():
        part = f"encoder.layer.{number}.{theirs}"
        arrays[f"{number}.{ours}"] = checkpoint[f"{part}.weight"].T
        arrays[f"{number}.{ours}_bias"] = checkpoint[f"{part}.bias"]
    return {name: array.astype(np.float16, order="C") for name, array in arrays.items()}
