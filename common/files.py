"""Local files: whole-or-nothing writes and content fingerprints."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from wsd_tag.errors import WsdError, reading

# A draft lies in a folder of its own, whose lock its process holds for as long as it lives.
DRAFT_NAME = re.compile(r"\.partial-[0-9a-f]{32}")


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
            shutil.move(path, scratch / ".replaced")
        try:
            os.replace(draft, path)
        except OSError:
            if replace or not path.is_dir():
                raise


def clear_drafts(folder: Path) -> None:
    """Removes what `staged` left in `folder` when its process was killed."""
    names = os.listdir(folder) if folder.is_dir() and os.access(folder, os.R_OK) else []
    for name in filter(DRAFT_NAME.fullmatch, names):
        # A live process's draft can't be locked, nor can another user's.
        with contextlib.suppress(OSError), _held_then_removed(folder / name, wait=False):
            pass


@contextlib.contextmanager
def _held_then_removed(scratch: Path, wait: bool) -> Iterator[Path]:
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
    return not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222)


def require_writable(folder: Path) -> None:
    """Refuses a folder, which need not exist yet, in which no file could be made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise WsdError(f"{nearest}: not a folder")
    if is_read_only(nearest):
        raise WsdError(f"{nearest}: the folder is read-only")


def fingerprint(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def files_under(path: Path) -> list[Path]:
    """`path` itself, or the files below it in name order, without hidden files and folders."""
    if not path.is_dir():
        return [path]
    with reading(path):
        visible = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    files = []
    for entry in visible:
        if entry.is_file() or entry.is_dir(follow_symlinks=False):
            files += files_under(entry)
    return files


def files_fingerprint(paths: Iterable[Path]) -> str:
    return fingerprint([file_digest(path) for path in paths])
