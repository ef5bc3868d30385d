"""Starting from a trained run: what the new run inherits, and whether the two fit."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from common.resources.load import SAMPLE_SOURCE
from common.training.folder import RESULT, RunFolder
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.settings import Settings, setting, unstored_value


@dataclasses.dataclass(frozen=True)
class StartSettings(Settings):
    init_from: str = setting(
        "",
        "A finished run whose weights to start from. The model's flags that you leave out take "
        "its values.",
        path=True,
    )


def source_of(arguments: Arguments) -> RunFolder | None:
    """The run that --init_from names."""
    path = arguments.given.get("init_from")
    return RunFolder(path, writable=False) if path else None


def inheriting(kind: str, groups: Sequence[type[Settings]], arguments: Arguments) -> Arguments:
    """Fills in, from the run to start from, the settings of `groups` that aren't given."""
    if arguments.optional("init_from") is None:
        return arguments
    source = RunFolder(arguments.given["init_from"], writable=False)
    manifest = source.manifest()
    if manifest["model"] != kind:
        raise WsdError(f"--init_from={source.path}: holds a run of {manifest['model']}, not {kind}")
    if not source.has(RESULT):
        raise WsdError(f"--init_from={source.path}: training is unfinished; its command resumes it")
    if os.path.realpath(source.path) == os.path.realpath(arguments.required("model_dir")):
        raise WsdError("--init_from: must be another folder than --model_dir")

    inherited = {}
    for group in groups:
        for field in dataclasses.fields(group):
            value = manifest["settings"].get(field.name, unstored_value(field))
            inherited[field.name] = _located(value, source) if "path" in field.metadata else value
    if manifest["data"].get("inventory", {}).get("source") == SAMPLE_SOURCE:
        inherited["inventory"] = "sample"
    # The given flags stay last, as their order can matter.
    left_out = {name: value for name, value in inherited.items() if name not in arguments.given}
    path = source.path if not source.is_local else os.path.abspath(source.path)
    return dataclasses.replace(arguments, given=left_out | arguments.given | {"init_from": path})


def _located(paths: str | Sequence[str], folder: RunFolder) -> str | list[str]:
    return folder.located(paths) if isinstance(paths, str) else [*map(folder.located, paths)]


def require_same_settings(source: RunFolder, settings: Sequence[Settings]) -> None:
    """Refuses a change to any setting that the weights depend on."""
    stored = source.manifest()["settings"]
    for group in settings:
        was = type(group).from_values(stored)
        for field in dataclasses.fields(group):
            old, new = getattr(was, field.name), getattr(group, field.name)
            if field.metadata.get("fixed") and "path" not in field.metadata and old != new:
                raise WsdError(
                    f"--{field.name}={_shown(new)}: doesn't fit the weights of {source.path}, "
                    f"which has --{field.name}={_shown(old)}"
                )


def require_same_data(
    source: RunFolder, settings: Sequence[Settings], data: Mapping[str, Any]
) -> None:
    """Likewise for the settings that name files, such as --vectors, which go by their content."""
    stored = source.manifest()["data"]
    for field in (field for group in settings for field in dataclasses.fields(group)):
        old, new = stored.get(field.name, {}), data.get(field.name, {})
        if field.metadata.get("fixed") and old.get("fingerprint") != new.get("fingerprint"):
            raise WsdError(
                f"--{field.name}: doesn't fit the weights of {source.path}, which has other ones "
                f"({old.get('source', 'none')})"
            )


def _shown(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def provenance(source: RunFolder) -> dict[str, str]:
    name = os.path.basename(source.path.rstrip("/"))
    return {"source": f"the run {name}", "fingerprint": source.weights_fingerprint()}


def same_entries(new: Inventory, old: Inventory) -> np.ndarray:
    """For each entry of `new`, its number in `old`, or -1."""
    return np.array([old.word_number(*new.word(entry)) for entry in range(new.entry_count)])


def same_senses(new: Inventory, old: Inventory) -> np.ndarray:
    """For each sense of `new`, its number in `old`, or -1. Two words may have a label in common."""
    old_entries = np.repeat(np.arange(old.entry_count), np.diff(old.word_starts)).tolist()
    number_of = {pair: sense for sense, pair in enumerate(zip(old_entries, old.keys, strict=True))}
    entries = np.repeat(same_entries(new, old), np.diff(new.word_starts)).tolist()
    return np.array([number_of.get(pair, -1) for pair in zip(entries, new.keys, strict=True)])
