"""Loads the shipped model, or the one in a run folder."""

import functools
import importlib.util
import io
import os

from wsd_tag import kinds
from wsd_tag.arrays import load_arrays, require_arrays
from wsd_tag.balanced import EXPORTED
from wsd_tag.compact import load_compact
from wsd_tag.errors import WsdError
from wsd_tag.fast import COMPACT, SHIPPED
from wsd_tag.fast.system import FastSystem
from wsd_tag.folder import INVENTORY, ModelFolder
from wsd_tag.instances import Ranker
from wsd_tag.inventory import Inventory


def load_system(folder: str | os.PathLike[str] | None = None, precision: str = "auto") -> Ranker:
    """What answers a corpus's instances: the run folder's model, or else the shipped one."""
    if folder is None:
        return _shipped()
    run = ModelFolder(folder)
    name = run.manifest()["model"]
    if name in _PORTABLE_KINDS:
        return _PORTABLE_KINDS[name](run)
    try:
        kind = kinds.declared(name)
    except WsdError as error:
        raise WsdError(f"{run.path}: {error}") from None
    return kind.load_path(run.path, precision)


def load_fast(run: ModelFolder) -> FastSystem:
    return FastSystem(load_compact(io.BytesIO(run.read(COMPACT)), run.file(COMPACT)))


def load_balanced(run: ModelFolder) -> Ranker:
    for library in ("ctranslate2", "tokenizers"):
        if importlib.util.find_spec(library) is None:
            raise WsdError(f"{run.path}: this model needs: pip install ctranslate2 tokenizers")
    from wsd_tag.balanced.system import BalancedSystem

    inventory = load_arrays(io.BytesIO(run.read(INVENTORY)), run.file(INVENTORY))
    require_arrays(inventory, Inventory.ARRAYS, run.file(INVENTORY))
    arrays = load_compact(io.BytesIO(run.read(EXPORTED)), run.file(EXPORTED))
    return BalancedSystem(arrays, Inventory(inventory))


_PORTABLE_KINDS = {"fast": load_fast, "balanced": load_balanced}  # they need no other package


@functools.cache
def _shipped() -> FastSystem:
    return FastSystem(load_compact(SHIPPED, SHIPPED))
