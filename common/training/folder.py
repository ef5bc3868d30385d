"""A run folder: the files that it holds, and the checks that they are this run's."""

import hashlib
import logging
import posixpath
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from common.files import fingerprint
from common.training.manifest import first_changes, located, stored_values
from common.training.storage import WritableFolder
from wsd_tag.arrays import Arrays, load_arrays, require_arrays
from wsd_tag.errors import WsdError
from wsd_tag.folder import FORMAT_VERSION, MANIFEST
from wsd_tag.folder import INVENTORY as INVENTORY
from wsd_tag.inventory import Inventory
from wsd_tag.settings import Settings

log = logging.getLogger(__name__)
VOCABULARY = "vocabulary.npz"
WEIGHTS = "weights.npz"
ENCODER = "encoder.npz"
GLOSSES = "glosses.npz"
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
_EXPORTS = ("compact.npz", "frontend.npz", "balanced.npz")
# What a run of any kind may write after its manifest.
CONTENTS = (*_FIXED_FILES, *_EXPORTS, WEIGHTS, RESULT, ANSWERS, CHECKPOINTS, CLASSIFIERS)


class RunFolder(WritableFolder):
    """All that a model needs, on any file system that tf.io.gfile knows."""

    def clear_drafts(self) -> None:
        """Removes what killed writers left. Only the process that holds the folder may call it."""
        classifiers = [f"{CLASSIFIERS}/{name}" for name in self.names(CLASSIFIERS)]
        for subfolder in ("", CHECKPOINTS, CLASSIFIERS, *classifiers):
            self.clear_drafts_in(subfolder)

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
        for name in _FIXED_FILES:
            if self.has(name):
                self.read_arrays(name)

    def best_weights(self) -> Arrays:
        """The weights to predict with, and a notice if training may yet change them."""
        if not self.has(RESULT):
            unfinished = f"{self.path}: training is unfinished, and its command resumes it"
            if not self.has(WEIGHTS):
                raise WsdError(f"{unfinished}; there is no {WEIGHTS} yet")
            log.warning("%s; this uses the best weights so far.", unfinished)
        return self.read_arrays(WEIGHTS)

    def weights_fingerprint(self) -> str:
        return hashlib.sha256(self.read(WEIGHTS)).hexdigest()[:16]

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
        updates = {"format_version": FORMAT_VERSION, "files": checksums}
        self.write_json(MANIFEST, self.manifest() | updates)

    def record(self, model: str, settings: Sequence[Settings], data: Mapping[str, Any]) -> None:
        """Writes the manifest of a new run."""
        if self.has(MANIFEST):
            return
        manifest = {
            "format_version": FORMAT_VERSION,
            "model": model,
            "settings": self.stored_values(settings),
            "data": data,
        }
        self.write_json(MANIFEST, manifest)

    def check(self, model: str, settings: Sequence[Settings], data: Mapping[str, Any]) -> None:
        """Refuses a folder that holds anything but this run."""
        if self.has(MANIFEST):
            if changes := first_changes(self.manifest(model), settings, data):
                listed = "; ".join(changes)
                raise WsdError(f"{self.path}: holds another run ({listed}); use a new folder")
        elif self.writable:
            for name in CONTENTS:
                if self.has(name):
                    raise WsdError(f"{self.path}: holds {name} but no {MANIFEST}; use a new folder")

    def stored_values(self, settings: Sequence[Settings]) -> dict[str, Any]:
        """The settings as one dictionary, with paths made relative to this folder."""
        return stored_values(settings, self)

    def located(self, value: str) -> str:
        """Undoes `stored_values` for one path."""
        return located(value, self)

    def _checksum(self, name: str) -> str:
        """Of an array file, from the checksums in its directory."""
        with self._opened(name) as file, zipfile.ZipFile(file) as archive:
            return fingerprint({member.filename: member.CRC for member in archive.infolist()})


def _alike(stored: Arrays, made: Arrays) -> bool:
    """Floating-point values may differ between machines, so only their shapes are compared."""
    for name, array in stored.items():
        if name not in made or array.shape != made[name].shape:
            return False
        if array.dtype.kind != "f" and not np.array_equal(array, made[name]):
            return False
    return True
