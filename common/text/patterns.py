"""The files that a name with wildcards stands for, on any file system that tf.io.gfile knows."""

import fnmatch
import os
import posixpath
from pathlib import Path

import tensorflow as tf

from common.files import files_under
from wsd_tag.errors import reading


def matching_files(pattern: str) -> list[str]:
    """The files that match, and those in the folders that match.

    A part of the path that exists as it is written is not a pattern, so `a[2]/*.txt` reads the
    folder `a[2]` where there is one.
    """
    with reading(pattern, tf.errors.OpError):
        matches = sorted(_matches(os.path.expanduser(pattern)))
        return [file for match in matches for file in _files_in(match)]


def _matches(pattern: str) -> list[str]:
    if _exists(pattern):
        return [pattern]
    parent, name = os.path.split(pattern.rstrip("/"))
    if not name or parent.endswith(":"):  # a missing drive or bucket
        return []
    matches = []
    for folder in _matches(parent) if parent else [""]:
        if _exists(_joined(folder, name)):
            matches.append(_joined(folder, name))
            continue
        for own in fnmatch.filter(_names(folder or os.curdir), name):
            is_hidden_folder = own.startswith(".") and _names(_joined(folder, own))
            if not is_hidden_folder:
                matches.append(_joined(folder, own))
    return matches


def _files_in(path: str) -> list[str]:
    if "://" not in path:
        return [*map(str, files_under(Path(path)))]
    if not (names := _names(path)):
        return [path]
    visible = sorted(name for name in names if not name.startswith("."))
    return [file for name in visible for file in _files_in(_joined(path, name))]


def _exists(path: str) -> bool:
    return tf.io.gfile.exists(path) if "://" in path else os.path.exists(path)


def _joined(folder: str, name: str) -> str:
    return (posixpath if "://" in folder else os.path).join(folder, name)


def _names(path: str) -> list[str]:
    """What a folder holds; nothing for a file."""
    if "://" not in path:
        return os.listdir(path) if os.path.isdir(path) else []
    names = tf.io.gfile.listdir(path) if tf.io.gfile.isdir(path) else []
    return [name.rstrip("/") for name in names]
