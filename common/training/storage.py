"""Writing whole files wherever tf.io.gfile can. A local folder needs no TensorFlow."""

import io
import json
import os
import posixpath
import shutil
from pathlib import Path
from typing import Any

from common.files import DRAFT_NAME, clear_drafts, draft_name, require_writable, staged
from wsd_tag.arrays import Arrays, save_arrays
from wsd_tag.errors import reading
from wsd_tag.folder import ModelFolder, file_errors

_WRITE_BYTES = 1 << 26  # GFile copies what it is given, so it gets a large file in parts


class WritableFolder(ModelFolder):
    """Every write is whole or absent. A folder that isn't `writable` ignores writes."""

    def __init__(self, path: str | os.PathLike[str], writable: bool = True) -> None:
        super().__init__(path)
        self.writable = writable

    def names(self, subfolder: str = "") -> list[str]:
        """What `subfolder` holds; nothing if it is absent."""
        path = self.file(subfolder)
        if self.is_local:
            return os.listdir(path) if os.path.isdir(path) else []
        with file_errors(path) as gfile:
            if not gfile.isdir(path):
                return []
            return [name.rstrip("/") for name in gfile.listdir(path)]

    def require_writable(self, *subfolders: str) -> None:
        if self.is_local:
            for name in ("", *subfolders):
                require_writable(Path(self.file(name)))

    def write(self, name: str, content: bytes | memoryview) -> None:
        if not self.writable:
            return
        path = self.file(name)
        if self.is_local:
            with reading(path), staged(Path(path)) as draft:
                draft.write_bytes(content)
        else:
            _write_remote(path, content)

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, (json.dumps(value, indent=1) + "\n").encode())

    def write_arrays(self, name: str, arrays: Arrays) -> None:
        buffer = io.BytesIO()
        save_arrays(arrays, buffer)
        self.write(name, buffer.getbuffer())

    def remove(self, name: str) -> None:
        """Removes a file, or a subfolder with all that it holds."""
        path = self.file(name)
        if self.is_local:
            remove = shutil.rmtree if os.path.isdir(path) else os.remove
            remove(path)
            return
        with file_errors(path) as gfile:
            remove = gfile.rmtree if gfile.isdir(path) else gfile.remove
            remove(path)

    def clear_drafts_in(self, subfolder: str) -> None:
        """Removes what killed writers left there."""
        if self.is_local:
            clear_drafts(Path(self.file(subfolder)))
            return
        for name in self.names(subfolder):
            if DRAFT_NAME.fullmatch(name):
                self.remove(posixpath.join(subfolder, name))


def _write_remote(path: str, content: bytes | memoryview) -> None:
    """Writes a draft, and renames it."""
    parent = posixpath.dirname(path)
    draft = posixpath.join(parent, draft_name())
    with file_errors(path) as gfile:
        gfile.makedirs(parent)
        try:
            with gfile.GFile(draft, "wb") as file:
                for start in range(0, len(content), _WRITE_BYTES):
                    file.write(bytes(content[start : start + _WRITE_BYTES]))
            gfile.rename(draft, path, overwrite=True)
        finally:
            if gfile.exists(draft):
                gfile.remove(draft)
