"""Loads the shipped model, or the one in a run folder."""

import functools
import io
import os

from wsd_tag import kinds
from wsd_tag.compact import load_compact
from wsd_tag.errors import WsdError
from wsd_tag.fast import COMPACT, SHIPPED
from wsd_tag.fast.system import FastSystem
from wsd_tag.folder import ModelFolder
from wsd_tag.instances import Ranker


def load_system(folder: str | os.PathLike[str] | None = None, precision: str = "auto") -> Ranker:
    """What answers a corpus's instances: the run folder's model, or else the shipped one."""
    if folder is None:
        return _shipped()
    run = ModelFolder(folder)
    name = run.manifest()["model"]
    if name == "fast":  # the one kind that needs no other package
        return load_fast(run)
    try:
        kind = kinds.declared(name)
    except WsdError as error:
        raise WsdError(f"{run.path}: {error}") from None
    return kind.load_path(run.path, precision)


def load_fast(run: ModelFolder) -> FastSystem:
    return FastSystem(load_compact(io.BytesIO(run.read(COMPACT)), run.file(COMPACT)))


@functools.cache
def _shipped() -> FastSystem:
    return FastSystem(load_compact(SHIPPED, SHIPPED))
