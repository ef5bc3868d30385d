"""The table of the kinds of model, which training, loading and the benchmarks all read.

A package enters its kinds when it is imported, and an entry point says which packages to import. A
kind's own module is imported only when that kind is asked for.
"""

import importlib
import pkgutil
from typing import Any

from wsd_tag.errors import WsdError

ENTRY_POINTS = "wsd_tag.kinds"
_TABLE: dict[str, str] = {}


def register(name: str, declaration: str) -> None:
    """`name` is what run.json calls the kind. `declaration` is "module:Class", of a `Kind`."""
    _TABLE[name] = declaration


def names() -> list[str]:
    _import_installed_packages()
    return list(_TABLE)


def declared(name: str) -> Any:
    """The `common.runs.kind.Kind` of that name."""
    if name not in _TABLE and name not in names():
        raise WsdError(
            f"no installed package has the model {name}; the full package, fofe-hcan, has all of "
            "this project's, and needs TensorFlow (pip uninstall wsd-tag, then pip install . in a "
            "clone)"
        )
    try:
        return pkgutil.resolve_name(_TABLE[name])(name)
    except ModuleNotFoundError as error:
        if not (error.name or "").startswith("common."):
            raise
        raise WsdError(
            f"the model {name} needs fofe-hcan's package `common`, which is hidden by "
            f"{importlib.import_module('common').__file__}"
        ) from None


def _import_installed_packages() -> None:
    from importlib import metadata  # here, as it is slow to import and the shipped model needs none

    for entry_point in metadata.entry_points(group=ENTRY_POINTS):
        entry_point.load()
