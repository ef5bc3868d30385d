"""Prints precision, recall and F1 in per cent, overall and by set and part of speech.

python -m experiments.score GOLD PREDICTED

Both are key files, plain or .gz, with lines `id senses` or Senseval's `item id senses`. GOLD may
also be a labelled corpus: an XML file, or a folder.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.formats.comparison import compare
from common.scoring import breakdown
from experiments import cli
from experiments.report import score_table
from wsd_tag.fast import SHIPPED
from wsd_tag.inventory import Inventory
from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ScoreSettings(Settings):
    inventory: str = setting(
        "auto",
        "auto holds gold labels that look like sense keys to WordNet 3.0; labels takes any.",
        choices=("auto", "labels"),
    )


def shipped_wordnet() -> Inventory:
    """WordNet 3.0's words and keys, without glosses. They need no prepared data."""
    with np.load(SHIPPED) as model:
        return Inventory({name: model[name] for name in ("name", "words", "word_starts", "keys")})


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, ScoreSettings, positional=("GOLD", "PREDICTED"))
    gold_path, predicted_path = map(Path, arguments.positional)
    held_to_wordnet = arguments.settings(ScoreSettings).inventory == "auto"
    comparison = compare(gold_path, predicted_path, shipped_wordnet if held_to_wordnet else None)
    print(score_table(breakdown(*comparison)))


if __name__ == "__main__":
    cli.run(main)
