"""The hierarchical co-attention network (Luo et al.)."""

import os
from typing import TYPE_CHECKING

from common.startup import load_tensorflow
from common.tagging.threads import forks_held_back

if TYPE_CHECKING:
    from common.tagging.tagger import Ranker, Tagger

MODELS = ("hcan", "accurate", "ensemble")  # the kinds of run folder that it loads


def load(folder: str | os.PathLike[str]) -> Tagger:
    """A tagger for raw text, with the model in a run folder."""
    with forks_held_back():
        from common.tagging.origin import Origin
        from common.tagging.tagger import Tagger

    return Tagger.load(Origin.of(load_system, folder))


def load_system(folder: str | os.PathLike[str], precision: str = "auto") -> Ranker:
    load_tensorflow()
    from common.training.folder import RunFolder
    from hcan.accurate import ensemble, system
    from hcan.system import HcanSystem

    run = RunFolder(folder, writable=False)
    model = run.manifest()["model"]
    if model == ensemble.MODEL:
        return ensemble.Ensemble.load(run, precision)
    return (system.AccurateSystem if model == system.MODEL else HcanSystem).load(run, precision)
