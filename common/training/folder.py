"""A run folder: all that a model needs, on any file system that tf.io.gfile knows.

A local one needs no TensorFlow.
"""

import dataclasses
import glob
import io
import json
import logging
import os
import posixpath
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from common.files import DRAFT_NAME, clear_drafts, draft_name, fingerprint, require_writable, staged
from wsd_tag.arrays import Arrays, load_arrays, require_arrays, save_arrays
from wsd_tag.errors import WsdError, reading
from wsd_tag.folder import FORMAT_VERSION, MANIFEST, ModelFolder, file_errors
from wsd_tag.inventory import Inventory
from wsd_tag.settings import Settings, unstored_value

log = logging.getLogger(__name__)
VOCABULARY = "vocabulary.npz"
INVENTORY = "inventory.npz"
WEIGHTS = "weights.npz"
ENCODER, GLOSSES = "encoder.npz", "glosses.npz"
RESULT = "result.json"
ANSWERS = "answers.key.gz"
CHECKPOINTS = "checkpoints"
CLASSIFIERS = "classifiers"  # holds a folder for each set of classifiers that has been built
# The files that are written once, before training, and the arrays that each has in any run.
_FIXED_FILES = {
    VOCABULARY: ("words",),
    INVENTORY: Inventory.ARRAYS,
    ENCODER: ("tokenizer", "gain"),
    GLOSSES: ("features",),
}
_EXPORTS = ("compact.npz", "frontend.npz")
# What a run of any kind may write after its manifest.
CONTENTS = (*_FIXED_FILES, *_EXPORTS, WEIGHTS, RESULT, ANSWERS, CHECKPOINTS, CLASSIFIERS)
_WRITE_BYTES = 1 << 26  # GFile copies what it is given


class RunFolder(ModelFolder):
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
            return [name.rstrip("/") for name in gfile.listdir(path)] if gfile.isdir(path) else []

    def remove(self, name: str) -> None:
        path = self.file(name)
        if self.is_local:
            (shutil.rmtree if os.path.isdir(path) else os.remove)(path)
            return
        with file_errors(path) as gfile:
            (gfile.rmtree if gfile.isdir(path) else gfile.remove)(path)

    def require_writable(self, *subfolders: str) -> None:
        if self.is_local:
            for name in ("", *subfolders):
                require_writable(Path(self.file(name)))

    def clear_drafts(self) -> None:
        """Removes what killed writers left. Only the process that holds the folder may call it."""
        classifiers = [f"{CLASSIFIERS}/{name}" for name in self.names(CLASSIFIERS)]
        for subfolder in ("", CHECKPOINTS, CLASSIFIERS, *classifiers):
            if self.is_local:
                clear_drafts(Path(self.file(subfolder)))
            else:
                for name in filter(DRAFT_NAME.fullmatch, self.names(subfolder)):
                    self.remove(posixpath.join(subfolder, name))

    def read_arrays(self, name: str, *required: str) -> Arrays:
        """Refuses a file that lacks the `required` arrays, or isn't the one that the run wrote."""
        with self._opened(name) as file:
            arrays = load_arrays(file, self.file(name))
        usual = _FIXED_FILES.get(posixpath.basename(name), ())
        require_arrays(arrays, [*usual, *required], self.file(name))
        if name in _FIXED_FILES and self.has(MANIFEST):
            recorded = self.manifest().get("files", {}).get(name)
            if recorded and recorded != self._checksum(name):
                raise WsdError(f"{self.file(name)}: is not the file that this run wrote")
        return arrays

    def require_whole_arrays(self) -> None:
        for name in filter(self.has, _FIXED_FILES):
            self.read_arrays(name)

    def best_weights(self) -> Arrays:
        """The weights to predict with, and a notice if training may yet change them."""
        if not self.has(RESULT):
            unfinished = f"{self.path}: training is unfinished, and its command resumes it"
            if not self.has(WEIGHTS):
                raise WsdError(f"{unfinished}; there is no {WEIGHTS} yet")
            log.warning("%s; this uses the best weights so far.", unfinished)
        return self.read_arrays(WEIGHTS)

    def _checksum(self, name: str) -> str:
        """Of an array file, from the checksums in its directory."""
        with self._opened(name) as file, zipfile.ZipFile(file) as archive:
            return fingerprint({member.filename: member.CRC for member in archive.infolist()})

    def write(self, name: str, content: bytes | memoryview) -> None:
        if not self.writable:
            return
        path = self.file(name)
        if self.is_local:
            with reading(path), staged(Path(path)) as local_draft:
                local_draft.write_bytes(content)
            return
        draft = posixpath.join(posixpath.dirname(path), draft_name())
        with file_errors(path) as gfile:
            gfile.makedirs(posixpath.dirname(path))
            try:
                with gfile.GFile(draft, "wb") as file:
                    for start in range(0, len(content), _WRITE_BYTES):
                        file.write(bytes(content[start : start + _WRITE_BYTES]))
                gfile.rename(draft, path, overwrite=True)
            finally:
                if gfile.exists(draft):
                    gfile.remove(draft)

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, (json.dumps(value, indent=1) + "\n").encode())

    def write_arrays(self, name: str, arrays: Arrays) -> None:
        buffer = io.BytesIO()
        save_arrays(arrays, buffer)
        self.write(name, buffer.getbuffer())

    def write_fixed_files(self, files: Mapping[str, Arrays]) -> None:
        """Writes those that are missing, and holds the others to what the run would write now.

        The manifest gets their checksums, and the format in which training will go on.
        """
        if not self.writable:
            return
        for name, arrays in files.items():
            if not self.has(name):
                self.write_arrays(name, arrays)
            elif not _alike(self.read_arrays(name), arrays):
                raise WsdError(f"{self.file(name)}: doesn't fit this run's data; use a new folder")
        checksums = {name: self._checksum(name) for name in files}
        news = {"format_version": FORMAT_VERSION, "files": checksums}
        self.write_json(MANIFEST, self.manifest() | news)

    def record(self, model: str, settings: Sequence[Settings], data: Mapping[str, Any]) -> None:
        """Writes the manifest of a new run."""
        if not self.has(MANIFEST):
            head = {"format_version": FORMAT_VERSION, "model": model}
            self.write_json(
                MANIFEST, head | {"settings": self.stored_values(settings), "data": data}
            )

    def check(self, model: str, settings: Sequence[Settings], data: Mapping[str, Any]) -> None:
        """Refuses a folder that holds anything but this run.

        Settings that name files are compared through the fingerprints in `data`, so files may move.
        """
        if not self.has(MANIFEST):
            for name in CONTENTS:
                if self.writable and self.has(name):
                    raise WsdError(f"{self.path}: holds {name} but no {MANIFEST}; use a new folder")
            return
        values = self.stored_values(settings)
        old = self.manifest(model)
        changes = []
        for field in (field for group in settings for field in dataclasses.fields(group)):
            was, now = old["settings"].get(field.name, unstored_value(field)), values[field.name]
            fixed = not (field.metadata.get("free") or field.metadata.get("path"))
            if fixed and json.dumps(was) != json.dumps(now):
                changes.append(f"--{field.name} was {was}, now {now}")
        for name in sorted(old["data"].keys() | data.keys()):
            was, now = (d.get(name, {}).get("fingerprint") for d in (old["data"], data))
            if was != now and not changes:
                changes.append(f"the {name} data has changed")
        if changes:
            raise WsdError(
                f"{self.path}: holds another run ({'; '.join(changes)}); use a new folder"
            )

    def stored_values(self, settings: Sequence[Settings]) -> dict[str, Any]:
        """The settings as one dictionary, with paths made relative to this folder."""
        values = {}
        for group in settings:
            for field in dataclasses.fields(group):
                value = getattr(group, field.name)
                if field.metadata.get("path"):
                    many = isinstance(value, tuple)
                    value = [*map(self._relative, value)] if many else self._relative(value)
                values[field.name] = value
        return values

    def located(self, value: str) -> str:
        """Undoes `stored_values` for one path."""
        if self.is_local and value.startswith("."):
            return os.path.normpath(os.path.join(os.path.realpath(self.path), value))
        return value

    def _relative(self, value: str) -> str:
        path = os.path.expanduser(value)
        has_folder = bool(os.path.dirname(path))
        if "://" in path or not (has_folder or ("." in path and os.path.exists(path))):
            return value
        if not (os.path.isabs(path) or os.path.exists(path) or glob.has_magic(path)):
            return value  # a name on a model hub
        if not self.is_local:
            return os.path.basename(path)
        try:
            relative = os.path.relpath(os.path.realpath(path), os.path.realpath(self.path))
        except ValueError:  # no relative path leads from one Windows drive to another
            return os.path.realpath(path)
        return relative if relative.startswith(".") else os.path.join(".", relative)


def _alike(stored: Arrays, made: Arrays) -> bool:
    """Floating-point values may differ between machines, so only their shapes are compared."""
    return all(
        name in made
        and array.shape == made[name].shape
        and (array.dtype.kind == "f" or bool((array == made[name]).all()))
        for name, array in stored.items()
    )
