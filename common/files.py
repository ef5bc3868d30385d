"""Local files: whole-or-nothing writes and content fingerprints."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from wsd_tag.errors import WsdError, reading

# A draft lies in a folder of its own, whose lock its process holds for as long as it lives.
DRAFT_NAME = re.compile(r"\.partial-[0-9a-f]{32}")
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def draft_name() -> str:
    return f".partial-{uuid.uuid4().hex}"


@contextlib.contextmanager
def staged(path: Path, replace: bool = True) -> Iterator[Path]:
    """Yields a name at which to make a file or folder; it becomes `path` if the block succeeds.

    Without `replace`, a folder that another process has put there meanwhile is kept.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    clear_drafts(path.parent)
    with _held_then_removed(path.parent / draft_name(), wait=True) as scratch:
        draft = scratch / path.name
        yield draft
        if replace and draft.is_dir() and path.is_dir():
            # A rename can't replace a folder, so the old one goes where it will be removed.
            shutil.move(path, scratch / ".replaced")
        try:
            os.replace(draft, path)
        except OSError:
            keeps_other_folder = not replace and path.is_dir()
            if not keeps_other_folder:
                raise


def clear_drafts(folder: Path) -> None:
    """Removes what `staged` left in `folder` when its process was killed."""
    if not (folder.is_dir() and os.access(folder, os.R_OK)):
        return
    for name in filter(DRAFT_NAME.fullmatch, os.listdir(folder)):
        # Leaving the block removes the draft. A live process's can't be locked, and so it stays,
        # as does another user's.
        with contextlib.suppress(OSError), _held_then_removed(folder / name, wait=False):
            pass


@contextlib.contextmanager
def _held_then_removed(scratch: Path, wait: bool) -> Iterator[Path]:
    """Holds the lock of the folder `scratch` during the block, and then removes the folder."""
    import filelock  # here, as it is slow to import and most callers only read

    # Taking the lock makes the folder.
    lock = filelock.FileLock(scratch / f"{scratch.name}.lock", blocking=wait)
    lock.acquire()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()
        with contextlib.suppress(OSError):  # Windows keeps the folder until the lock is released
            scratch.rmdir()


def is_read_only(path: str | os.PathLike[str]) -> bool:
    """Whether `path` exists and may not be changed. Its mode counts for the superuser too."""
    if not os.path.exists(path):
        return False
    has_write_bit = bool(os.stat(path).st_mode & _WRITE_BITS)
    return not (has_write_bit and os.access(path, os.W_OK))


def require_writable(folder: Path) -> None:
    """Refuses a folder, which need not exist yet, in which no file could be made."""
    upwards = (folder, *folder.absolute().parents)
    nearest = next(path for path in upwards if os.path.lexists(path))
    if not nearest.is_dir():
        raise WsdError(f"{nearest}: not a folder")
    if is_read_only(nearest):
        raise WsdError(f"{nearest}: the folder is read-only")


def fingerprint(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def list_fingerprint(items: Iterable[object]) -> str:
    """`fingerprint` of the list of `items`, without holding all of its JSON at once."""
    digest = hashlib.sha256(b"[")
    for number, item in enumerate(items):
        digest.update(b", " if number else b"")
        digest.update(json.dumps(item, sort_keys=True).encode())
    digest.update(b"]")
    return digest.hexdigest()[:16]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def files_under(path: Path) -> list[Path]:
    """`path` itself, or the files below it in name order, without hidden files and folders."""
    if not path.is_dir():
        return [path]
    with reading(path):
        visible = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    files = []
    for child in visible:
        if child.is_file() or child.is_dir(follow_symlinks=False):
            files += files_under(child)
    return files


def files_fingerprint(paths: Iterable[Path]) -> str:
    return fingerprint([file_digest(path) for path in paths])
