"""Local files: whole-or-nothing writes and content fingerprints."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from common.errors import reading


@contextlib.contextmanager
def staged(path: Path, replace: bool = True) -> Iterator[Path]:
    """Yields a name at which to make a file or folder; it becomes `path` if the block succeeds.

    Without `replace`, a folder that another process has put there meanwhile is kept.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, path.name)
        yield draft
        if replace and draft.is_dir() and path.is_dir():
            shutil.move(path, Path(scratch, ".replaced"))
        try:
            os.replace(draft, path)
        except OSError:
            if replace or not path.is_dir():
                raise


def fingerprint(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def files_under(path: Path) -> list[Path]:
    """`path` itself, or every file below it that isn't hidden, in name order."""
    if not path.is_dir():
        return [path]
    return sorted(p for p in path.rglob("[!.]*") if p.is_file())


def files_fingerprint(paths: Iterable[Path]) -> str:
    return fingerprint([file_digest(path) for path in paths])
