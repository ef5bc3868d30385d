"""What a run folder of this kind holds, as far as that can be read without TensorFlow."""

from common.training.folder import CLASSIFIERS, RunFolder
from fofe_wsd.paper.settings import FofeSettings

MODEL = "fofe"  # the kind's name in run.json
CURRENT_CLASSIFIERS = f"{CLASSIFIERS}/current.json"  # names those that were last asked for


def run_settings(folder: RunFolder) -> FofeSettings:
    return FofeSettings.from_values(folder.manifest(MODEL)["settings"])
