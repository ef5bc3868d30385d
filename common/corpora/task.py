"""A task: training, development and test data that share one sense inventory."""

import dataclasses
import logging
from pathlib import Path

import numpy as np

from common.corpora import splits
from common.corpora.sense_order import is_semcor_text, ordered_by_training
from common.files import fingerprint
from common.formats.labels import SEMCOR_TOLERANCE, named_by_labels, require_labels, resolve_labels
from common.formats.readers import is_semcor
from common.resources import load, store
from common.scoring import DEVELOPMENT_SET, score
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, gold_of, key_pos, targets_of
from wsd_tag.settings import Settings, setting

log = logging.getLogger(__name__)
MAX_SENSES = 1000  # of one word; WordNet has 59
HELD_OUT = "held-out"
_TEST_SHARE = 0.1  # of the training documents, where there is no test set


@dataclasses.dataclass(frozen=True)
class TaskSettings(Settings):
    train: str = setting(
        "semcor",
        "Training corpus: semcor, hard, interest, line, serve, sample, or a file or folder.",
        path=True,
    )
    dev: str = setting(
        "auto", "Development corpus, or none. auto is semeval2007 where that fits.", path=True
    )
    test: str = setting(
        "auto",
        "Test corpus, or none. auto is ALL where that fits, else a tenth of the training data.",
        path=True,
    )
    inventory: str = setting(
        "auto",
        "auto is WordNet 3.0 if the labels look like its keys; labels makes one from them.",
        choices=("auto", "labels"),
    )
    sense_order: str = setting(
        "auto",
        "Whose order of senses to use. auto is the inventory's, unless the test set is SemCor's "
        "text, on which WordNet's order was counted; then it is counted on the training data.",
        choices=("auto", "inventory", "training"),
        in_older_runs={"auto": "inventory"},
    )
    held_out: float = setting(
        0.03, "Share of the training documents moved to development.", at_least=0, at_most=0.5
    )
    dev_modifiers: int = setting(
        0, "Random training adjectives and adverbs moved to development.", at_least=0
    )


@dataclasses.dataclass(frozen=True)
class Task:
    inventory: Inventory
    train: list[Sentence]
    dev: dict[str, list[Sentence]]  # by name; ids are unique across them
    test: list[Sentence]
    test_name: str
    provenance: dict[str, dict[str, str]]
    is_ordered_by_training: bool = False  # whether the senses' order was counted on `train`

    @property
    def all_dev(self) -> list[Sentence]:
        return [sentence for part in self.dev.values() for sentence in part]

    @property
    def is_sample(self) -> bool:
        """Whether the training data is the embedded sample, on which scores mean nothing."""
        return self.provenance["train"]["source"] == load.SAMPLE_SOURCE

    def dev_scores(self, answers: Answers) -> dict[str, float]:
        """F1 on all the development data together, as "f1", and on each part."""
        parts = {"f1": self.all_dev} | {f"f1_{name}": part for name, part in self.dev.items()}
        return {name: score(gold_of(part), answers).f1 for name, part in parts.items()}


def load_task(settings: TaskSettings) -> Task:
    train, train_source = load.corpus(settings.train)
    require_labels(train, settings.train)
    provenance = {"train": train_source}
    inventory = None  # until the splits are made, if it is to be made from the training labels
    if settings.inventory == "auto" and _has_sense_keys(train):
        inventory_name = "sample" if settings.train == "sample" else "wordnet"
        inventory, provenance["inventory"] = load.inventory(inventory_name)
        train = _resolved(train, inventory, settings.train)

    names = _corpus_names(settings, has_sense_keys=inventory is not None)
    scored: dict[str, list[Sentence]] = {"dev": [], "test": []}
    for role, name in names.items():
        if name == HELD_OUT:
            train, scored[role] = splits.hold_out(train, _TEST_SHARE)
            provenance[role] = {**train_source, "source": "held-out training documents"}
        elif name != "none":
            sentences, provenance[role] = load.corpus(name)
            require_labels(sentences, name)
            scored[role] = _resolved(sentences, inventory, name) if inventory else sentences
    test = scored["test"]

    dev = {Path(names["dev"]).name: scored["dev"]}
    train, dev[HELD_OUT] = splits.hold_out(train, settings.held_out)
    train, dev["modifiers"] = splits.move_modifiers(train, settings.dev_modifiers)
    train = splits.without_copies(train, [*scored["dev"], *test, *dev[HELD_OUT]])
    dev = {name: _with_id_prefix(part, name) for name, part in dev.items() if targets_of(part)}
    if not targets_of(train):
        raise WsdError(f"{settings.train}: nothing is left to train on beside --dev and --test")
    if not dev:
        raise WsdError(f"{settings.train}: no development data; give --dev or raise --held_out")

    if inventory is None:
        inventory = Inventory.from_labels(targets_of(train))
        is_ordered_by_training = True
    else:
        # Only after the splits, so that no label chooses the word of an instance that is scored.
        train = named_by_labels(train)
        is_ordered_by_training = _needs_training_order(settings, names["test"], test)
        if is_ordered_by_training:
            inventory = ordered_by_training(inventory, train)
            provenance["inventory"] = {
                "source": f"{provenance['inventory']['source']}, in the training data's order",
                "fingerprint": fingerprint(inventory.keys),
            }
    most_senses = np.diff(inventory.word_starts).max()
    if most_senses > MAX_SENSES:
        raise WsdError(
            f"{settings.train}: a word has {most_senses} senses; the limit is {MAX_SENSES}"
        )
    test_name = Path(names["test"]).name
    return Task(inventory, train, dev, test, test_name, provenance, is_ordered_by_training)


def _has_sense_keys(sentences: list[Sentence]) -> bool:
    return any(key_pos(target.senses[0]) for target in targets_of(sentences))


def _corpus_names(settings: TaskSettings, has_sense_keys: bool) -> dict[str, str]:
    """What --dev and --test stand for, once auto is settled."""
    if settings.train == "sample":
        usual_dev, usual_test = "sample_dev", "sample_test"
    elif has_sense_keys and store.has_evaluation():
        usual_dev, usual_test = DEVELOPMENT_SET, "ALL"
    else:
        usual_dev, usual_test = "none", HELD_OUT
    return {
        "dev": usual_dev if settings.dev == "auto" else settings.dev,
        "test": usual_test if settings.test == "auto" else settings.test,
    }


def _needs_training_order(settings: TaskSettings, test_name: str, test: list[Sentence]) -> bool:
    if settings.sense_order != "auto":
        return settings.sense_order == "training"
    corpus = settings.train if test_name == HELD_OUT else test_name
    if corpus == "none" or corpus in load.CORPUS_NAMES:
        return corpus == "semcor"
    return is_semcor(Path(corpus).expanduser()) or is_semcor_text(test)


def _resolved(sentences: list[Sentence], inventory: Inventory, name: str) -> list[Sentence]:
    """The corpus `name`, with its labels spelt as the inventory has them."""
    if name == "semcor":  # that was done when it was prepared
        return sentences
    in_semcor_format = name not in load.CORPUS_NAMES and is_semcor(Path(name).expanduser())
    tolerance = SEMCOR_TOLERANCE if in_semcor_format else 0.0
    sentences, skipped = resolve_labels(sentences, inventory, name, tolerance)
    if skipped:
        log.warning("%s: skipped %d tags that are not in %s", name, skipped, inventory.name)
    return sentences


def _with_id_prefix(sentences: list[Sentence], prefix: str) -> list[Sentence]:
    renamed = []
    for sentence in sentences:
        targets = tuple(target._replace(id=f"{prefix}.{target.id}") for target in sentence.targets)
        renamed.append(sentence._replace(targets=targets))
    return renamed
