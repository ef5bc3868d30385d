"""Reading a run folder. A local one needs no TensorFlow."""

import contextlib
import dataclasses
import json
import os
import posixpath
from collections.abc import Iterator
from typing import IO, Any

from wsd_tag.errors import WsdError, reading
from wsd_tag.settings import Settings, setting

FORMAT_VERSION = 2
MANIFEST = "run.json"
INVENTORY = "inventory.npz"


@dataclasses.dataclass(frozen=True)
class FolderSettings(Settings):
    model_dir: str = setting("", "The run folder: any path that tf.io.gfile knows.")


class ModelFolder:
    """A local path, or any other that tf.io.gfile knows."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.expanduser(path)
        self.is_local = "://" not in self.path

    def file(self, name: str) -> str:
        join = os.path.join if self.is_local else posixpath.join
        return join(self.path, name)

    def has(self, name: str) -> bool:
        if self.is_local:
            return os.path.exists(self.file(name))
        with file_errors(self.path) as gfile:
            return gfile.exists(self.file(name))

    @contextlib.contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes]]:
        path = self.file(name)
        if not self.has(name):
            raise WsdError(f"{path}: missing from the run folder")
        if self.is_local:
            with reading(path), open(path, "rb") as file:
                yield file
        else:
            with file_errors(path) as gfile, gfile.GFile(path, "rb") as file:
                yield file

    def read(self, name: str) -> bytes:
        with self._opened(name) as file:
            return file.read()

    def read_json(self, file: str, /, **fields: type) -> dict[str, Any]:
        """Reads an object that must have `fields`, of those types."""
        with reading(self.file(file), ValueError):
            value = json.loads(self.read(file))
        is_whole = isinstance(value, dict) and all(
            isinstance(value.get(name), field_type) for name, field_type in fields.items()
        )
        if not is_whole:
            raise WsdError(f"{self.file(file)}: damaged; a field is missing or of the wrong type")
        return value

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


@contextlib.contextmanager
def file_errors(path: str) -> Iterator[Any]:
    """Yields `tf.io.gfile`, and reports its errors, a full disk among them, as one line."""
    try:
        import tensorflow as tf
    except ModuleNotFoundError:
        raise WsdError(f"{path}: needs TensorFlow to be read; copy it to a local folder") from None

    try:
        yield tf.io.gfile
    except tf.errors.OpError as error:
        # TensorFlow writes "PATH; CAUSE [Op:NAME]", and may add more lines.
        first_line = error.message.strip().splitlines()[0]
        _, _, after_path = first_line.rpartition("; ")
        cause, _, _ = after_path.partition(" [Op:")
        raise WsdError(f"{path}: {cause}") from None
