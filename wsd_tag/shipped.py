"""The files that come with the package, and how a command chooses among its models."""

import dataclasses
import functools
from pathlib import Path
from typing import NamedTuple

from wsd_tag.arguments import Arguments
from wsd_tag.arrays import load_arrays
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.settings import Settings, setting


class ModelFiles(NamedTuple):
    weights: Path
    front_end: Path


_PACKAGE = Path(__file__).parent
WORDNET = _PACKAGE / "wordnet.npz"
FRONT_END = _PACKAGE / "frontend/frontend.npz"  # it serves any model
# A model's name is also that of its kind.
MODELS = {
    "fast": ModelFiles(_PACKAGE / "fast/compact.npz", FRONT_END),
}
DEFAULT = "fast"


@dataclasses.dataclass(frozen=True)
class ModelSettings(Settings):
    model: str = setting(DEFAULT, "Which of the shipped models.", choices=tuple(MODELS))
    model_dir: str = setting("", "A run folder to use instead: any path that tf.io.gfile knows.")


def chosen_folder(arguments: Arguments) -> str | None:
    """None if the command is to use the shipped --model."""
    if "model" in arguments.given and "model_dir" in arguments.given:
        raise WsdError("--model and --model_dir both name a model; give only one")
    return arguments.optional("model_dir")


@functools.cache
def wordnet() -> Inventory:
    """WordNet 3.0, which is every shipped model's inventory."""
    return Inventory(load_arrays(WORDNET, WORDNET))
