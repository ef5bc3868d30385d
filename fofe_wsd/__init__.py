"""The FOFE pseudo language model and its sense classifiers (Zhu, Xu and Jiang)."""

import importlib
from typing import TYPE_CHECKING, Any

from wsd_tag import adapted_lesk, cosine_lesk, disambiguate, kinds, lesk, load, simple_lesk

if TYPE_CHECKING:
    from fofe_wsd.encoding import Fofe as Fofe
    from fofe_wsd.paper.pretrained import context_embeddings as context_embeddings
    from fofe_wsd.paper.pretrained import dataset as dataset
    from fofe_wsd.paper.pretrained import keras_model as keras_model

__all__ = ["adapted_lesk", "cosine_lesk", "disambiguate", "lesk", "load", "simple_lesk"]
# These need Keras, so their modules are imported only when they are asked for.
_LAZY_MODULES = {
    "Fofe": "fofe_wsd.encoding",
    "context_embeddings": "fofe_wsd.paper.pretrained",
    "dataset": "fofe_wsd.paper.pretrained",
    "keras_model": "fofe_wsd.paper.pretrained",
}

kinds.register("fofe", "fofe_wsd.paper.kind:FofeKind")
kinds.register("fast", "fofe_wsd.fast.kind:FastKind")
kinds.register("frontend", "fofe_wsd.frontend.kind:FrontEndKind")


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY_MODULES[name]), name)
