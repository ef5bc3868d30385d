"""The FOFE pseudo language model and its sense classifiers (Zhu, Xu and Jiang)."""

import os
from typing import TYPE_CHECKING

from common.startup import load_tensorflow

if TYPE_CHECKING:
    from common.tagging.tagger import Ranker, Tagger

MODELS = ("fofe",)  # the kinds of run folder that it loads


def load(folder: str | os.PathLike[str]) -> "Tagger":
    """A tagger for raw text, with the model in a run folder."""
    from common.tagging.tagger import Tagger

    return Tagger(load_system(folder))


def load_system(folder: str | os.PathLike[str], precision: str = "auto") -> "Ranker":
    load_tensorflow()
    from common.training.folder import RunFolder
    from fofe_wsd.system import FofeSystem

    return FofeSystem.load(RunFolder(folder, writable=False), precision)
