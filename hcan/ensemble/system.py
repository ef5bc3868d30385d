"""Several trained models over transformers, which answer as one."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from common.training.folder import WEIGHTS, RunFolder
from hcan.accurate.system import AccurateSystem
from hcan.ensemble.settings import EnsembleSettings, member_path
from wsd_tag.arrays import require_arrays
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Instances
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary


class Ensemble(GlossSystem):
    """A sense's score is the mean of the members'. They share one inventory."""

    def __init__(self, folder: RunFolder, names: Sequence[str], precision: str = "auto") -> None:
        self.members = {
            name: AccurateSystem.load(_member_folder(folder, name), precision) for name in names
        }
        super().__init__(self.members[names[0]].inventory, Vocabulary(()))

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        names = EnsembleSettings.from_values(folder.manifest()["settings"]).members
        weights = folder.best_weights()
        require_arrays(weights, ["calibration"], folder.file(WEIGHTS))
        system = cls(folder, names, precision)
        system.calibration = weights["calibration"]
        return system

    def save(self, folder: RunFolder) -> None:
        """Its calibration is all that it has beside its members."""
        folder.write_arrays(WEIGHTS, {"calibration": self.calibration})

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        member_scores = [
            member.ambiguous_scores(sentences, instances, chosen, width)
            for member in self.members.values()
        ]
        return np.mean(member_scores, axis=0)

    def sense_vectors(self) -> np.ndarray:
        """The members' side by side, each with the same spread."""
        vectors = [member.sense_vectors().astype(np.float32) for member in self.members.values()]
        return np.hstack([own / own.std() for own in vectors]).astype(np.float16)

    def bare_encoder(self, folder: RunFolder, sentences: Sequence[Sentence]) -> Callable[[], None]:
        """For timing: a function that runs each member's `bare_encoder` in turn."""
        encoders = [
            member.bare_encoder(_member_folder(folder, name), sentences)
            for name, member in self.members.items()
        ]

        def run() -> None:
            for encoder in encoders:
                encoder()

        return run


def _member_folder(folder: RunFolder, name: str) -> RunFolder:
    return RunFolder(folder.file(member_path(name)), writable=False)
