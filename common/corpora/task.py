"""A task: training, development and test data that share one sense inventory."""

import dataclasses
import logging
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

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
        "Training corpus: semcor, hard, interest, line, serve, sample, or an XML file or folder.",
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
    train, source = load.corpus(settings.train)
    require_labels(train, settings.train)
    provenance = {"train": source}
    inventory = None
    keyed = any(key_pos(target.senses[0]) for sentence in train for target in sentence.targets)
    if keyed and settings.inventory == "auto":
        name = "sample" if settings.train == "sample" else "wordnet"
        inventory, provenance["inventory"] = load.inventory(name)
        train = _resolved(train, inventory, settings.train)

    names = {"dev": settings.dev, "test": settings.test}
    usual = {"dev": "none", "test": HELD_OUT}
    if settings.train == "sample":
        usual = {"dev": "sample_dev", "test": "sample_test"}
    elif inventory and store.has_evaluation():
        usual = {"dev": DEVELOPMENT_SET, "test": "ALL"}
    names = {role: usual[role] if name == "auto" else name for role, name in names.items()}

    parts: dict[str, list[Sentence]] = {"dev": [], "test": []}
    for role, name in names.items():
        if name == HELD_OUT:
            train, parts[role] = _hold_out(train, _TEST_SHARE)
            provenance[role] = {**source, "source": "held-out training documents"}
        elif name != "none":
            sentences, provenance[role] = load.corpus(name)
            require_labels(sentences, name)
            parts[role] = _resolved(sentences, inventory, name) if inventory else sentences

    dev = {Path(names["dev"]).name: parts["dev"]}
    train, dev[HELD_OUT] = _hold_out(train, settings.held_out)
    train, dev["modifiers"] = _move_modifiers(train, settings.dev_modifiers)
    train = _without_copies(train, [*parts["dev"], *parts["test"], *dev[HELD_OUT]])
    if inventory:  # only after the splits, so that no label chooses a held-out word
        train = named_by_labels(train)
    dev = {name: _prefixed(part, name) for name, part in dev.items() if targets_of(part)}
    if not any(sentence.targets for sentence in train):
        raise WsdError(f"{settings.train}: nothing is left to train on beside --dev and --test")
    if not dev:
        raise WsdError(f"{settings.train}: no development data; give --dev or raise --held_out")
    by_training = not inventory or _counts_order_anew(settings, names["test"], parts["test"])
    if inventory and by_training:
        inventory = ordered_by_training(inventory, train)
        provenance["inventory"] = {
            "source": f"{provenance['inventory']['source']}, in the training data's order",
            "fingerprint": fingerprint(inventory.keys),
        }
    inventory = inventory or Inventory.from_labels(targets_of(train))
    if (most := np.diff(inventory.word_starts).max()) > MAX_SENSES:
        raise WsdError(f"{settings.train}: a word has {most} senses; the limit is {MAX_SENSES}")
    test_name = Path(names["test"]).name
    return Task(inventory, train, dev, parts["test"], test_name, provenance, by_training)


def _counts_order_anew(settings: TaskSettings, test_name: str, test: list[Sentence]) -> bool:
    if settings.sense_order != "auto":
        return settings.sense_order == "training"
    corpus = settings.train if test_name == HELD_OUT else test_name
    if corpus == "none" or corpus in load.CORPUS_NAMES:
        return corpus == "semcor"
    return is_semcor(Path(corpus).expanduser()) or is_semcor_text(test)


def _resolved(sentences: list[Sentence], inventory: Inventory, name: str) -> list[Sentence]:
    if name == "semcor":  # resolved when it was prepared
        return sentences
    semcor = name not in load.CORPUS_NAMES and is_semcor(Path(name).expanduser())
    sentences, skipped = resolve_labels(sentences, inventory, name, SEMCOR_TOLERANCE * semcor)
    if skipped:
        log.warning("%s: skipped %d tags that are not in %s", name, skipped, inventory.name)
    return sentences


def _hold_out(sentences: list[Sentence], share: float) -> tuple[list[Sentence], list[Sentence]]:
    """Splits off evenly spaced documents, or sentences if there are too few. It takes no seed."""
    if not share:
        return sentences, []
    units: list[object] = [sentence.document for sentence in sentences]
    if len(set(units)) * share < 1:
        units = list(range(len(sentences)))
    order = list(dict.fromkeys(u for u, s in zip(units, sentences, strict=True) if s.targets))
    count = max(1, round(len(order) * share))
    held = {order[(2 * i + 1) * len(order) // (2 * count)] for i in range(count) if order}
    pairs = list(zip(units, sentences, strict=True))
    return [s for u, s in pairs if u not in held], [s for u, s in pairs if u in held]


def _move_modifiers(sentences: list[Sentence], count: int) -> tuple[list[Sentence], list[Sentence]]:
    """Section 4.2 of the HCAN paper: SE7 has no adjectives or adverbs, so it borrows some."""
    if not count:
        return sentences, []
    ids = [target.id for target in targets_of(sentences) if target.pos in ("a", "r")]
    moved = set(random.Random(0).sample(ids, min(count, len(ids) // 2)))

    def keeping(side: bool) -> list[Sentence]:
        return [
            s._replace(targets=tuple(t for t in s.targets if (t.id in moved) == side))
            for s in sentences
        ]

    return keeping(False), [sentence for sentence in keeping(True) if sentence.targets]


def _without_copies(train: list[Sentence], others: Sequence[Sentence]) -> list[Sentence]:
    """Drops training sentences that are also development or test sentences."""
    seen = {sentence.words for sentence in others if sentence.targets}
    return [sentence for sentence in train if sentence.words not in seen]


def _prefixed(sentences: list[Sentence], name: str) -> list[Sentence]:
    return [
        s._replace(targets=tuple(t._replace(id=f"{name}.{t.id}") for t in s.targets))
        for s in sentences
    ]
