"""The FOFE pseudo language model and its sense classifiers (Zhu, Xu and Jiang)."""

import functools
import io
import os
from typing import TYPE_CHECKING

from common.startup import load_tensorflow
from common.tagging.threads import forks_held_back
from fofe_wsd.replacements import disambiguate, lesk

if TYPE_CHECKING:
    from common.tagging.tagger import Ranker, Tagger

__all__ = ["disambiguate", "lesk", "load", "load_system"]
MODELS = ("fofe", "fast")  # the kinds of run folder that it loads


def load(folder: str | os.PathLike[str] | None = None) -> Tagger:
    """A tagger for raw text, with the shipped model or the one in a run folder."""
    with forks_held_back():
        from common.tagging.origin import Origin
        from common.tagging.tagger import Tagger

    return Tagger.load(Origin.of(load_system, folder))


def load_system(folder: str | os.PathLike[str] | None = None, precision: str = "auto") -> Ranker:
    if folder is None:
        return _shipped()
    load_tensorflow()
    from common.compact import load_compact
    from common.training.folder import RunFolder
    from fofe_wsd.fast.system import COMPACT, MODEL, FastSystem
    from fofe_wsd.system import FofeSystem

    run = RunFolder(folder, writable=False)
    if run.manifest()["model"] == MODEL:
        return FastSystem(load_compact(io.BytesIO(run.read(COMPACT)), run.file(COMPACT)))
    return FofeSystem.load(run, precision)


@functools.cache
def _shipped() -> Ranker:
    from common.compact import load_compact
    from common.tagging.synsets import share_inventory
    from fofe_wsd.fast.system import SHIPPED, FastSystem

    system = FastSystem(load_compact(SHIPPED, SHIPPED))
    share_inventory(system.inventory)
    return system
