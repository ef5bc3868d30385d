"""A pretrained BERT or RoBERTa, read from Hugging Face's files into plain arrays."""

import contextlib
import importlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from common.files import file_digest
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError

_CONFIG, _WEIGHTS, _TOKENIZER = _FILES = ("config.json", "model.safetensors", "tokenizer.json")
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


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WsdError(f"{error}; this model needs: pip install '.[accurate]'") from None


def compiled_tokenizer(content: np.ndarray) -> Any:
    """`content` is the bytes of a tokenizer.json. The result neither pads nor truncates."""
    tokenizer = optional("tokenizers").Tokenizer.from_str(content.tobytes().decode())
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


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
        """The tokeniser, the embeddings and the lowest `layers`, or all, as `Block` takes them."""
        safetensors = optional("safetensors")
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
        prefix = next((n.removesuffix(_PIECES) for n in stored_names if n.endswith(_PIECES)), "")
        self._stored_names = {
            name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): name
            for name in stored_names
        }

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
