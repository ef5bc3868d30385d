"""Writes a key file with a trained model's answers. The corpus needs no labels.

python -m experiments.predict --model_dir=runs/hcan --corpus=ALL --output=hcan.key

Without --model_dir it uses the shipped model.
"""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import fofe_wsd
import hcan
from common.corpora.keys import key_bytes
from common.corpora.records import targets_of
from common.errors import WsdError
from common.resources import load
from common.settings import Settings, setting
from common.training.folder import RunFolder
from common.training.settings import FolderSettings, PrecisionSettings
from experiments import cli, outputs
from fofe_wsd.fast.system import SHIPPED

if TYPE_CHECKING:
    from common.tagging.tagger import Ranker

log = logging.getLogger("experiments.predict")


@dataclasses.dataclass(frozen=True)
class PredictSettings(Settings):
    corpus: str = setting("", "An XML file or folder, or a name such as ALL or senseval2.")
    output: str = setting(
        "", "The key file to write, or - for standard output. A .gz is compressed."
    )


def load_system(path: str | None = None, precision: str = "auto") -> Ranker:
    """Loads whichever model the run folder holds, or without one, the shipped model."""
    if path is None:
        return fofe_wsd.load_system()
    model = RunFolder(path, writable=False).manifest()["model"]
    for package in (hcan, fofe_wsd):
        if model in package.MODELS:
            return package.load_system(path, precision)
    raise WsdError(f"{path}: holds a model of the kind {model}, which gives no senses")


def chosen_folder(arguments: cli.Arguments) -> str | None:
    """An empty --model_dir is refused: it is more likely an unset variable than a choice."""
    return arguments.required("model_dir") if "model_dir" in arguments.given else None


def main(argv: Sequence[str]) -> None:
    kinds = FolderSettings, PredictSettings, outputs.OverwriteSettings, PrecisionSettings
    arguments = cli.parse(argv, __doc__, *kinds)
    corpus, name = map(arguments.required, ("corpus", "output"))
    model_dir = chosen_folder(arguments)
    sentences = load.corpus(corpus).value
    ids = {target.id for target in targets_of(sentences)}

    def is_earlier(path: Path) -> bool:
        answered = outputs.answer_ids(path)
        return bool(answered) and answered <= ids

    output = outputs.Output(
        name,
        "answers to this corpus",
        is_earlier,
        arguments.settings(outputs.OverwriteSettings).overwrite,
        [*outputs.corpus_inputs(corpus), *_model_inputs(model_dir), *outputs.flagfiles(argv)],
    )
    system = load_system(model_dir, arguments.settings(PrecisionSettings).precision)
    answers = system.predict(sentences)
    unknown = [target for target in targets_of(sentences) if target.id not in answers]
    if not answers:
        raise WsdError(f"{corpus}: the model's sense inventory has none of its words")
    output.write(key_bytes(answers, name))
    log.info("%s: %d answers", output.name, len(answers))
    if unknown:
        message = (
            "%d instances have no answer: their words, such as %s (%s), are not in the inventory"
        )
        log.warning(message, len(unknown), unknown[0].lemma, unknown[0].pos)


def _model_inputs(model_dir: str | None) -> list[Path]:
    return outputs.run_inputs(model_dir) if model_dir else [SHIPPED]


if __name__ == "__main__":
    cli.run(main)
