"""The hierarchical co-attention network (Luo et al.)."""

import importlib
import os
from typing import TYPE_CHECKING, Any

import wsd_tag
from wsd_tag import kinds
from wsd_tag.tagging.tagger import load_folder

if TYPE_CHECKING:
    from hcan.coattention import CoAttention as CoAttention
    from hcan.paper.tuning import HcanClassifier as HcanClassifier
    from hcan.paper.tuning import answers as answers
    from hcan.paper.tuning import dataset as dataset
    from hcan.paper.tuning import keras_model as keras_model
    from hcan.paper.tuning import save_run as save_run

# These need Keras, so their modules are imported only when they are asked for.
_LAZY_MODULES = {
    "CoAttention": "hcan.coattention",
    "HcanClassifier": "hcan.paper.tuning",
    "answers": "hcan.paper.tuning",
    "dataset": "hcan.paper.tuning",
    "keras_model": "hcan.paper.tuning",
    "save_run": "hcan.paper.tuning",
}

kinds.register("hcan", "hcan.paper.kind:HcanKind")
kinds.register("gas", "hcan.gas.kind:GasKind")
kinds.register("multitask", "hcan.multitask.kind:MultitaskKind")
kinds.register("accurate", "hcan.accurate.kind:AccurateKind")
kinds.register("balanced", "hcan.balanced.kind:BalancedKind")
kinds.register("ensemble", "hcan.ensemble.kind:EnsembleKind")


def load(folder: str | os.PathLike[str]) -> wsd_tag.Tagger:
    """A tagger for raw text, with the model in a run folder."""
    return load_folder(folder)


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY_MODULES[name]), name)
