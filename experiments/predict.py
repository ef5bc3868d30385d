"""Writes a key file with a trained model's answers. The corpus needs no labels.

python -m experiments.predict --model_dir=runs/hcan --corpus=ALL --output=hcan.key

Without --model_dir it uses the shipped model.
"""

import dataclasses
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import fofe_wsd
import hcan
from common.corpora.keys import write_keys
from common.corpora.readers import XML_SUFFIXES
from common.corpora.records import targets_of
from common.errors import WsdError
from common.resources import load
from common.settings import Settings, setting
from common.startup import load_tensorflow
from common.training.settings import FolderSettings, PrecisionSettings
from experiments import cli

if TYPE_CHECKING:
    from common.tagging.tagger import Ranker

log = logging.getLogger("experiments.predict")


@dataclasses.dataclass(frozen=True)
class PredictSettings(Settings):
    corpus: str = setting("", "An XML file or folder, or a name such as ALL or senseval2.")
    output: str = setting("", "The key file to write; a name ending in .gz is compressed.")


def load_system(path: str | None = None, precision: str = "auto") -> Ranker:
    """Loads whichever model the run folder holds, or without one, the shipped model."""
    if path is None:
        return fofe_wsd.load_system()
    load_tensorflow()
    from common.training.folder import RunFolder

    model = RunFolder(path, writable=False).manifest()["model"]
    for package in (hcan, fofe_wsd):
        if model in package.MODELS:
            return package.load_system(path, precision)
    raise WsdError(f"{path}: holds a model of the kind {model}, which gives no senses")


def chosen_folder(arguments: cli.Arguments) -> str | None:
    """An empty --model_dir is refused: it is more likely an unset variable than a choice."""
    return arguments.required("model_dir") if "model_dir" in arguments.given else None


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, FolderSettings, PredictSettings, PrecisionSettings)
    corpus, name = map(arguments.required, ("corpus", "output"))
    model_dir = chosen_folder(arguments)
    output = Path(name).expanduser()
    if output.is_dir():
        raise WsdError(f"{output}: --output must name a file, not a folder")
    if output.exists():
        if name.lower().endswith((".gold.key.txt", *XML_SUFFIXES)):
            raise WsdError(f"{output}: --output would overwrite a corpus or its labels")
        inside = model_dir and output.resolve().is_relative_to(os.path.realpath(model_dir))
        if inside and _is_run_file(output):
            raise WsdError(f"{output}: --output would overwrite a file of the run")
    sentences = load.corpus(corpus).value
    system = load_system(model_dir, arguments.settings(PrecisionSettings).precision)
    answers = system.predict(sentences)
    unknown = [target for target in targets_of(sentences) if target.id not in answers]
    if not answers:
        raise WsdError(f"{corpus}: the model's sense inventory has none of its words")
    write_keys(answers, output)
    log.info("%s: %d answers", output, len(answers))
    if unknown:
        message = (
            "%d instances have no answer: their words, such as %s (%s), are not in the inventory"
        )
        log.warning(message, len(unknown), unknown[0].lemma, unknown[0].pos)


def _is_run_file(path: Path) -> bool:
    return path.suffix in (".json", ".npz") or path.name == "answers.key.gz"


if __name__ == "__main__":
    cli.run(main)
