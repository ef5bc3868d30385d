"""Writes a key file with a trained model's answers. The corpus needs no labels.

python -m experiments.predict --model_dir=runs/hcan --corpus=ALL --output=hcan.key

Without --model_dir it uses the shipped --model.
"""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

from common.formats.keys import key_bytes
from common.resources import load
from common.startup import give_each_operation_one_thread
from common.training.settings import PrecisionSettings
from experiments import cli, outputs
from wsd_tag import kinds, shipped
from wsd_tag.errors import WsdError
from wsd_tag.folder import ModelFolder
from wsd_tag.loading import load_shipped, load_system
from wsd_tag.records import targets_of
from wsd_tag.settings import Settings, setting

log = logging.getLogger("experiments.predict")


@dataclasses.dataclass(frozen=True)
class PredictSettings(Settings):
    corpus: str = setting("", "A file or folder, or a name such as ALL or senseval2.")
    output: str = setting(
        "", "The key file to write, or - for standard output. A .gz is compressed."
    )


def main(argv: Sequence[str]) -> None:
    groups = shipped.ModelSettings, PredictSettings, outputs.OverwriteSettings, PrecisionSettings
    arguments = cli.parse(argv, __doc__, *groups)
    corpus, name = map(arguments.required, ("corpus", "output"))
    model_dir = shipped.chosen_folder(arguments)
    model = arguments.settings(shipped.ModelSettings).model
    sentences = load.corpus(corpus).value
    ids = {target.id for target in targets_of(sentences)}

    def is_earlier(path: Path) -> bool:
        answered = outputs.answer_ids(path)
        return bool(answered) and answered <= ids

    model_inputs = (
        outputs.run_inputs(model_dir) if model_dir else [shipped.WORDNET, *shipped.MODELS[model]]
    )
    output = outputs.Output(
        name,
        "answers to this corpus",
        is_earlier,
        arguments.settings(outputs.OverwriteSettings).overwrite,
        [*outputs.corpus_inputs(corpus), *model_inputs, *outputs.flagfiles(argv)],
    )
    if model_dir and _predicts_side_by_side(model_dir):
        give_each_operation_one_thread()
    precision = arguments.settings(PrecisionSettings).precision
    system = load_system(model_dir, precision) if model_dir else load_shipped(model)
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


def _predicts_side_by_side(model_dir: str) -> bool:
    name = ModelFolder(model_dir).manifest()["model"]
    return name in kinds.names() and kinds.declared(name).predicts_side_by_side


if __name__ == "__main__":
    cli.run(main)
