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
        return _files_in_each(sorted(_matches(os.path.expanduser(pattern))))


def _matches(pattern: str) -> list[str]:
    if _exists(pattern):
        return [pattern]
    parent, name = os.path.split(pattern.rstrip("/"))
    if not name or parent.endswith(":"):  # a missing drive or bucket
        return []
    folders = _matches(parent) if parent else [""]
    return [match for folder in folders for match in _matches_in(folder, name)]


def _matches_in(folder: str, pattern: str) -> list[str]:
    """What `folder` itself holds under a name that fits `pattern`."""
    as_written = _joined(folder, pattern)
    if _exists(as_written):
        return [as_written]
    matches = []
    for name in fnmatch.filter(_names(folder or os.curdir), pattern):
        path = _joined(folder, name)
        is_hidden_folder = name.startswith(".") and len(_names(path)) > 0
        if not is_hidden_folder:
            matches.append(path)
    return matches


def _files_in_each(paths: list[str]) -> list[str]:
    return [file for path in paths for file in _files_in(path)]


def _files_in(path: str) -> list[str]:
    """The visible files under a folder, or else the file itself."""
    if not is_remote(path):
        return [str(file) for file in files_under(Path(path))]
    names = _names(path)
    if not names:
        return [path]
    visible = sorted(name for name in names if not name.startswith("."))
    return _files_in_each([_joined(path, name) for name in visible])


def is_remote(path: str) -> bool:
    return "://" in path


def _exists(path: str) -> bool:
    return tf.io.gfile.exists(path) if is_remote(path) else os.path.exists(path)


def _joined(folder: str, name: str) -> str:
    return posixpath.join(folder, name) if is_remote(folder) else os.path.join(folder, name)


def _names(path: str) -> list[str]:
    """What a folder holds; nothing for a file."""
    if not is_remote(path):
        return os.listdir(path) if os.path.isdir(path) else []
    names = tf.io.gfile.listdir(path) if tf.io.gfile.isdir(path) else []
    return [name.rstrip("/") for name in names]
