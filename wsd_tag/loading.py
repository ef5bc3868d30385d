"""Loads what answers a corpus's instances: a shipped model, or the one in a run folder."""

import functools
import importlib.util
import io
import os

from wsd_tag import kinds, shipped
from wsd_tag.arrays import Arrays, load_arrays, require_arrays
from wsd_tag.balanced import EXPORTED
from wsd_tag.balanced.system import BalancedSystem
from wsd_tag.errors import WsdError
from wsd_tag.fast import COMPACT
from wsd_tag.fast.system import FastSystem
from wsd_tag.folder import INVENTORY, ModelFolder
from wsd_tag.glosses.portable import PortableSystem
from wsd_tag.instances import Ranker
from wsd_tag.inventory import Inventory

# The kinds that need no other package, each with the file that holds its weights.
_PORTABLE_KINDS: dict[str, tuple[type[FastSystem | BalancedSystem], str]] = {
    "fast": (FastSystem, COMPACT),
    "balanced": (BalancedSystem, EXPORTED),
}


@functools.cache
def load_shipped(name: str) -> PortableSystem:
    system_class, _ = _PORTABLE_KINDS[name]
    path = shipped.MODELS[name].weights
    return system_class(load_arrays(path, path), shipped.wordnet())


def load_system(folder: str | os.PathLike[str] | None = None, precision: str = "auto") -> Ranker:
    """Without a folder, it is the default shipped model."""
    if folder is None:
        return load_shipped(shipped.DEFAULT)
    run = ModelFolder(folder)
    name = run.manifest()["model"]
    if name in _PORTABLE_KINDS:
        return load_portable(run)
    try:
        kind = kinds.declared(name)
    except WsdError as error:
        raise WsdError(f"{run.path}: {error}") from None
    return kind.load_path(run.path, precision)


def load_portable(run: ModelFolder) -> PortableSystem:
    name = run.manifest()["model"]
    libraries = ("ctranslate2", "tokenizers") if name == "balanced" else ()
    if not all(map(importlib.util.find_spec, libraries)):
        raise WsdError(f"{run.path}: this model needs: pip install ctranslate2 tokenizers")
    system_class, file = _PORTABLE_KINDS[name]
    arrays = _read(run, file)
    # A fast model of format 1 has its inventory among its weights.
    inventory = arrays if "keys" in arrays else _read(run, INVENTORY)
    require_arrays(inventory, Inventory.ARRAYS, run.file(INVENTORY))
    return system_class(arrays, Inventory({name: inventory[name] for name in Inventory.ARRAYS}))


def _read(run: ModelFolder, file: str) -> Arrays:
    return load_arrays(io.BytesIO(run.read(file)), run.file(file))
