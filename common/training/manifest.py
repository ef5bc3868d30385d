"""How run.json holds a run's settings and data, and what counts as a change to them."""

import dataclasses
import glob
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from wsd_tag.folder import ModelFolder
from wsd_tag.settings import Settings, unstored_value


def stored_values(settings: Sequence[Settings], folder: ModelFolder) -> dict[str, Any]:
    """The settings as one dictionary, with paths made relative to `folder`."""
    values = {}
    for group in settings:
        for field in dataclasses.fields(group):
            value = getattr(group, field.name)
            if not field.metadata.get("path"):
                values[field.name] = value
            elif isinstance(value, tuple):
                values[field.name] = [_stored_path(path, folder) for path in value]
            else:
                values[field.name] = _stored_path(value, folder)
    return values


def located(value: str, folder: ModelFolder) -> str:
    """Undoes `stored_values` for one path."""
    if folder.is_local and value.startswith("."):
        return os.path.normpath(os.path.join(os.path.realpath(folder.path), value))
    return value


def first_changes(
    manifest: Mapping[str, Any], settings: Sequence[Settings], data: Mapping[str, Any]
) -> list[str]:
    """Says how a run differs from the stored one: in its settings, or else in its data.

    Settings that name files are compared through the fingerprints in `data`, so files may move.
    """
    if changes := _changed_settings(manifest["settings"], settings):
        return changes
    for name in sorted(manifest["data"].keys() | data.keys()):
        was = manifest["data"].get(name, {}).get("fingerprint")
        now = data.get(name, {}).get("fingerprint")
        if was != now:
            return [f"the {name} data has changed"]
    return []


def _changed_settings(stored: Mapping[str, Any], settings: Sequence[Settings]) -> list[str]:
    changes = []
    for group in settings:
        for field in dataclasses.fields(group):
            if field.metadata.get("free") or field.metadata.get("path"):
                continue
            was = stored.get(field.name, unstored_value(field))
            now = getattr(group, field.name)
            if json.dumps(was) != json.dumps(now):  # in which a tuple is a list
                changes.append(f"--{field.name} was {was}, now {now}")
    return changes


def _stored_path(value: str, folder: ModelFolder) -> str:
    """A local path becomes relative, and starts with a dot. Any other value stays as it is."""
    path = os.path.expanduser(value)
    if not _is_local_path(path):
        return value
    if not folder.is_local:
        return os.path.basename(path)
    try:
        relative = os.path.relpath(os.path.realpath(path), os.path.realpath(folder.path))
    except ValueError:  # no relative path leads from one Windows drive to another
        return os.path.realpath(path)
    return relative if relative.startswith(".") else os.path.join(".", relative)


def _is_local_path(value: str) -> bool:
    """The others are addresses, names such as semcor, and names on a model hub: owner/model."""
    if "://" in value:
        return False
    if not os.path.dirname(value):
        return "." in value and os.path.exists(value)
    return os.path.isabs(value) or os.path.exists(value) or glob.has_magic(value)
