"""Several trained models over transformers, which answer as one."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from common.training.folder import WEIGHTS, RunFolder
from hcan.accurate.system import AccurateSystem
from hcan.ensemble.settings import EnsembleSettings, member_path
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Instances
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary


class Ensemble(GlossSystem):
    """A sense's score is the mean of the members'. They share one inventory."""

    def __init__(self, folder: RunFolder, names: Sequence[str], precision: str = "auto") -> None:
        self.members = {
            name: AccurateSystem.load(RunFolder(folder.file(member_path(name)), False), precision)
            for name in names
        }
        super().__init__(self.members[names[0]].inventory, Vocabulary(()))

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        names = EnsembleSettings.from_values(folder.manifest()["settings"]).members
        calibration = folder.read_arrays(WEIGHTS, "calibration")["calibration"]
        system = cls(folder, names, precision)
        system.calibration = calibration
        return system

    def save(self, folder: RunFolder) -> None:
        folder.write_arrays(WEIGHTS, {"calibration": self.calibration})

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        asked = sentences, instances, chosen, width
        return np.mean([m.ambiguous_scores(*asked) for m in self.members.values()], axis=0)
