"""A run folder: all that a model needs, on any file system that tf.io.gfile knows."""

import contextlib
import dataclasses
import glob
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any

import tensorflow as tf

from common.arrays import Arrays, load_arrays, save_arrays
from common.errors import WsdError, reading
from common.settings import Settings

FORMAT_VERSION = 1
MANIFEST = "run.json"
VOCABULARY = "vocabulary.npz"
INVENTORY = "inventory.npz"
WEIGHTS = "weights.npz"
RESULT = "result.json"
ANSWERS = "answers.key.gz"
CHECKPOINTS = "checkpoints"
_WRITE_BYTES = 1 << 26  # GFile copies what it is given
gfile = tf.io.gfile


class RunFolder:
    """Every write is whole or absent. A folder that isn't `writable` ignores writes."""

    def __init__(self, path: str | os.PathLike[str], writable: bool = True) -> None:
        self.path, self.writable = os.path.expanduser(path), writable
        self.is_local = "://" not in self.path

    def file(self, name: str) -> str:
        return gfile.join(self.path, name)

    def has(self, name: str) -> bool:
        with file_errors(self.path):
            return gfile.exists(self.file(name))

    @contextlib.contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes]]:
        if not self.has(name):
            raise WsdError(f"{self.file(name)}: missing from the run folder")
        # Python's own files read arrays several times faster.
        with (
            file_errors(self.file(name)),
            (open if self.is_local else gfile.GFile)(self.file(name), "rb") as file,
        ):
            yield file

    def read(self, name: str) -> bytes:
        with self._opened(name) as file:
            return file.read()

    def read_json(self, file: str, /, **fields: type) -> dict[str, Any]:
        """Reads an object that must have `fields`, of those types."""
        with reading(self.file(file), ValueError):
            value = json.loads(self.read(file))
        if not isinstance(value, dict) or any(
            not isinstance(value.get(name), kind) for name, kind in fields.items()
        ):
            raise WsdError(f"{self.file(file)}: damaged; a field is missing or of the wrong type")
        return value

    def read_arrays(self, name: str) -> Arrays:
        with self._opened(name) as file:
            return load_arrays(file, self.file(name))

    def write(self, name: str, content: bytes | memoryview) -> None:
        if not self.writable:
            return
        path = self.file(name)
        draft = path + ".partial"
        with file_errors(path):
            gfile.makedirs(os.path.dirname(path))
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

    def manifest(self, model: str | None = None) -> dict[str, Any]:
        """The run's "model", "settings" and "data", after checking that we can read them."""
        if not self.has(MANIFEST):
            cause = f"not a run folder (no {MANIFEST})" if self.has("") else "no such folder"
            raise WsdError(f"{self.path}: {cause}")
        manifest = self.read_json(MANIFEST, format_version=int, model=str, settings=dict, data=dict)
        if manifest["format_version"] > FORMAT_VERSION:
            version = manifest["format_version"]
            raise WsdError(f"{self.path}: format version {version} needs a newer fofe-hcan")
        if model and manifest["model"] != model:
            raise WsdError(f"{self.path}: holds a run of {manifest['model']}, not {model}")
        return manifest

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
            for name in (VOCABULARY, INVENTORY, WEIGHTS, RESULT, ANSWERS, CHECKPOINTS):
                if self.writable and self.has(name):
                    raise WsdError(f"{self.path}: holds {name} but no {MANIFEST}; use a new folder")
            return
        values = self.stored_values(settings)
        old = self.manifest(model)
        changes = []
        for field in (field for group in settings for field in dataclasses.fields(group)):
            was, now = old["settings"].get(field.name, field.default), values[field.name]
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
        if "://" in path or not (os.sep in path or ("." in path and os.path.exists(path))):
            return value
        if not (os.path.isabs(path) or os.path.exists(path) or glob.has_magic(path)):
            return value  # a name on a model hub
        if not self.is_local:
            return os.path.basename(path)
        relative = os.path.relpath(os.path.realpath(path), os.path.realpath(self.path))
        return relative if relative.startswith(".") else os.path.join(".", relative)


@contextlib.contextmanager
def file_errors(path: str) -> Iterator[None]:
    """Reports TensorFlow's file errors, a full disk among them, as one line."""
    try:
        yield
    except tf.errors.OpError as error:
        cause = error.message.strip().splitlines()[0].rpartition("; ")[2].partition(" [Op:")[0]
        raise WsdError(f"{path}: {cause}") from None
