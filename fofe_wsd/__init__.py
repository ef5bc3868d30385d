"""The FOFE pseudo language model and its sense classifiers (Zhu, Xu and Jiang)."""

import functools
import importlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import wsd_tag
from wsd_tag import kinds
from wsd_tag.tagging.tagger import load_folder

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


def load(folder: str | os.PathLike[str] | None = None) -> wsd_tag.Tagger:
    """A tagger for raw text, with the shipped fast model or the one in a run folder."""
    return wsd_tag.load("fast") if folder is None else load_folder(folder)


def _with_fast_model[T](stand_in: Callable[..., T]) -> Callable[..., T]:
    return functools.update_wrapper(functools.partial(stand_in, model="fast"), stand_in)


adapted_lesk = _with_fast_model(wsd_tag.adapted_lesk)
cosine_lesk = _with_fast_model(wsd_tag.cosine_lesk)
disambiguate = _with_fast_model(wsd_tag.disambiguate)
lesk = _with_fast_model(wsd_tag.lesk)
simple_lesk = _with_fast_model(wsd_tag.simple_lesk)


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY_MODULES[name]), name)
