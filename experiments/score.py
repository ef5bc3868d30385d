"""Prints precision, recall and F1 in per cent, overall and by set and part of speech.

python -m experiments.score GOLD PREDICTED

Both are key files, plain or .gz. GOLD may also be a labelled corpus: an XML file, or a folder.
"""

from collections.abc import Sequence
from pathlib import Path

from common.corpora.keys import read_keys
from common.corpora.labels import require_labels
from common.corpora.readers import XML_SUFFIXES, read_corpus
from common.corpora.records import Answers, gold_of
from common.errors import WsdError
from common.scoring import breakdown
from experiments import cli
from experiments.report import score_table


def read_gold(path: Path) -> Answers:
    if not path.is_dir() and path.suffix.lower() not in XML_SUFFIXES:
        return read_keys(path)
    sentences = read_corpus(path)
    require_labels(sentences, path)
    return gold_of(sentences)


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, positional=("GOLD", "PREDICTED"))
    gold_path, predicted_path = map(Path, arguments.positional)
    gold, predicted = read_gold(gold_path), read_keys(predicted_path)
    if gold.keys().isdisjoint(predicted):
        raise WsdError(
            f"{predicted_path}: none of its ids, such as {next(iter(predicted))}, is in "
            f"{gold_path}, whose first is {next(iter(gold))}"
        )
    print(score_table(breakdown(gold, predicted)))


if __name__ == "__main__":
    cli.run(main)
