"""Prints each system's F1 and macro F1 with intervals, and tests it against the first.

python -m experiments.score GOLD SYSTEM [SYSTEM ...]

GOLD is a key file, a labelled corpus, or a name such as ALL. A SYSTEM is a key file or a run
folder. Key files are plain or .gz, with lines `id senses` or Senseval's `item id senses`.
"""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from common.formats.comparison import compare
from common.resources import store
from common.training.settings import PrecisionSettings
from experiments import cli, outputs
from experiments.contest import errors_page
from experiments.contest.entrants import Gold, answers_of, shipped_wordnet
from experiments.contest.familiarity import familiarity_of
from experiments.contest.standings import signature, standings
from experiments.contest.text import as_text
from wsd_tag.errors import WsdError
from wsd_tag.records import key_pos
from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ScoreSettings(Settings):
    inventory: str = setting(
        "auto",
        "auto holds gold labels that look like sense keys to WordNet 3.0; labels takes any.",
        choices=("auto", "labels"),
    )
    json: bool = setting(False, "Print the figures as one line of JSON.")
    errors: str = setting("", "Also write the wrong answers to this page, named *.html.")


def _errors_output(name: str, overwrite: bool, gold: Gold, files: Sequence[str]) -> outputs.Output:
    if not name.lower().endswith((".html", ".htm")):
        raise WsdError(f"--errors={name}: must end in .html")
    inputs = [Path(file).expanduser() for file in files]
    if gold.corpus:
        inputs += outputs.corpus_inputs(gold.corpus)
    return outputs.Output(name, "a page of this command", errors_page.is_page, overwrite, inputs)


def main(argv: Sequence[str]) -> None:
    groups = ScoreSettings, outputs.OverwriteSettings, PrecisionSettings
    arguments = cli.parse(argv, __doc__, *groups, positional=None)
    settings = arguments.settings(ScoreSettings)
    if len(arguments.positional) < 2:
        raise WsdError("expected GOLD, and at least one system; see --help")
    gold_name, *names = arguments.positional
    gold = Gold(gold_name)
    errors_output = None
    if settings.errors:
        overwrite = arguments.settings(outputs.OverwriteSettings).overwrite
        errors_output = _errors_output(settings.errors, overwrite, gold, arguments.positional)

    held_to_wordnet = settings.inventory == "auto"
    labels = gold.labels()
    answers = answers_of(names, gold, arguments.settings(PrecisionSettings).precision)
    comparisons = compare(labels, answers, shipped_wordnet if held_to_wordnet else None)
    gold_senses = comparisons[0].gold
    familiarity = None
    has_sense_keys = any(key_pos(senses[0]) for senses in gold_senses.values())
    if held_to_wordnet and has_sense_keys and store.is_prepared("semcor"):
        familiarity = familiarity_of(gold_senses, shipped_wordnet())

    figures = standings(names, comparisons, familiarity)
    if errors_output:
        errors_output.write(errors_page.page(names, comparisons, gold.sentences).encode())
    if settings.json:
        print(json.dumps({"signature": signature(gold_senses), "systems": figures}))
    else:
        print(f"{as_text(figures)}\n\n{signature(gold_senses)}")


if __name__ == "__main__":
    cli.run(main)
