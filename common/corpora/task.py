"""A task: training, development and test data that share one sense inventory."""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.corpora import lists, splits
from common.corpora.sense_order import is_semcor_text, ordered_by_training
from common.files import fingerprint
from common.formats.labels import SEMCOR_TOLERANCE, named_by_labels, require_labels, resolve_labels
from common.formats.readers import is_semcor
from common.resources import load, store
from common.scoring import DEVELOPMENT_SET, score, subsets
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, gold_of, key_pos, targets_of
from wsd_tag.settings import Settings, setting

log = logging.getLogger(__name__)
MAX_SENSES = 1000  # of one word; WordNet has 59
HELD_OUT = "held-out"
MODIFIERS = "modifiers"
ROLES = ("train", "dev", "test")
_TEST_SHARE = 0.1  # of the training documents, where there is no test set


@dataclasses.dataclass(frozen=True)
class TaskSettings(Settings):
    train: tuple[str, ...] = setting(
        ("semcor",),
        "Training corpora: semcor, wngt, hard, interest, line, serve, sample, files or folders. "
        "Whatever is held out comes from the first.",
        path=True,
    )
    train_weights: tuple[float, ...] = setting(
        (1.0,), "For each training corpus, how many times an epoch has it.", above=0, at_most=100
    )
    dev: tuple[str, ...] = setting(
        ("auto",), "Development corpora, or none. auto is semeval2007 where that fits.", path=True
    )
    test: tuple[str, ...] = setting(
        ("auto",),
        "Test corpora, or none. auto is ALL where that fits, else a tenth of the training data.",
        path=True,
    )
    inventory: str = setting(
        "auto",
        "auto is WordNet 3.0 if the labels look like its keys; labels makes one from them; "
        "sample is the embedded sample's.",
        choices=("auto", "labels", "sample"),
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

    def __post_init__(self) -> None:
        for role in ROLES:
            names = lists.as_names(getattr(self, role)) if getattr(self, role) else ()
            object.__setattr__(self, role, names)
            if "" in names or len(set(names)) < len(names):
                raise WsdError(f"--{role}={','.join(names)}: a name is empty, or is there twice")
            if "none" in names and len(names) > 1:
                raise WsdError(f"--{role}: none can't stand beside a corpus")
        super().__post_init__()
        if self.train_weights != (1,) and len(self.train_weights) != len(self.train):
            raise WsdError(f"--train_weights: needs one for each of {', '.join(self.train)}")


@dataclasses.dataclass(frozen=True)
class Task:
    inventory: Inventory
    train: list[Sentence]
    dev: dict[str, list[Sentence]]  # by name; ids are unique across them
    tests: dict[str, list[Sentence]]  # likewise
    provenance: dict[str, dict[str, str]]
    is_ordered_by_training: bool = False  # whether the senses' order was counted on `train`
    train_seams: tuple[int, ...] = ()  # where in `train` each corpus after the first starts

    @property
    def train_corpora(self) -> list[list[Sentence]]:
        bounds = [0, *self.train_seams, len(self.train)]
        return [self.train[start:stop] for start, stop in itertools.pairwise(bounds)]

    @property
    def all_dev(self) -> list[Sentence]:
        return [sentence for part in self.dev.values() for sentence in part]

    @property
    def test(self) -> list[Sentence]:
        return [sentence for part in self.tests.values() for sentence in part]

    @property
    def test_name(self) -> str:
        return ", ".join(self.tests) or "none"

    @property
    def is_sample(self) -> bool:
        """Whether the senses or the data are the embedded sample's, so scores mean nothing."""
        sources = (self.inventory.name, self.provenance["train"]["source"])
        return load.SAMPLE_SOURCE in sources

    def test_subsets(self) -> dict[str, Answers]:
        """The gold labels of each test set, or where there is just one, of its usual parts."""
        if len(self.tests) == 1:
            return subsets(gold_of(self.test))
        return {name: gold_of(part) for name, part in self.tests.items()}

    def dev_scores(self, answers: Answers) -> dict[str, float]:
        """F1 on all the development data together, as "f1", and on each part."""
        parts = {"f1": self.all_dev} | {f"f1_{name}": part for name, part in self.dev.items()}
        return {name: score(gold_of(part), answers).f1 for name, part in parts.items()}


def load_task(settings: TaskSettings) -> Task:
    corpora, train_sources = _labelled(settings.train)
    provenance = {"train": lists.joint_provenance(train_sources)}
    inventory = None  # until the splits are made, if it is to be made from the training labels
    if inventory_name := _inventory_name(settings, corpora):
        inventory, provenance["inventory"] = load.inventory(inventory_name)
    first, *others = map(_resolved, corpora, settings.train, itertools.repeat(inventory))

    names = _corpus_names(settings, inventory_name)
    scored: dict[str, list[list[Sentence]]] = {"dev": [], "test": []}
    for role, own_names in names.items():
        if own_names == [HELD_OUT]:
            first, held_out = splits.hold_out(first, _TEST_SHARE)
            scored[role] = [held_out]
            provenance[role] = {**train_sources[0], "source": "held-out training documents"}
        elif own_names:
            corpora, sources = _labelled(own_names)
            scored[role] = list(map(_resolved, corpora, own_names, itertools.repeat(inventory)))
            provenance[role] = lists.joint_provenance(sources)
    tests = dict(zip(lists.short_names(names["test"]), scored["test"], strict=True))
    dev_names = lists.short_names(names["dev"], taken=(HELD_OUT, MODIFIERS))
    dev = dict(zip(dev_names, scored["dev"], strict=True))

    first, dev[HELD_OUT] = splits.hold_out(first, settings.held_out)
    protected = list(itertools.chain(*dev.values(), *tests.values()))
    first, dev[MODIFIERS] = splits.move_modifiers(first, settings.dev_modifiers)
    train_corpora = _ready_for_training([first, *others], settings, protected)
    train = list(itertools.chain(*train_corpora))
    dev = {name: lists.marked(part, name) for name, part in dev.items() if targets_of(part)}
    if len(tests) > 1:
        tests = {name: lists.marked(part, name) for name, part in tests.items()}
    train_name = ",".join(settings.train)
    if not dev:
        raise WsdError(f"{train_name}: no development data; give --dev or raise --held_out")

    if inventory is None:
        inventory = Inventory.from_labels(targets_of(train))
        is_ordered_by_training = True
    else:
        is_ordered_by_training = _needs_training_order(settings, names["test"], scored["test"])
        if is_ordered_by_training:
            inventory = ordered_by_training(inventory, train)
            provenance["inventory"] = {
                "source": f"{provenance['inventory']['source']}, in the training data's order",
                "fingerprint": fingerprint(inventory.keys),
            }
    most_senses = np.diff(inventory.word_starts).max()
    if most_senses > MAX_SENSES:
        raise WsdError(f"{train_name}: a word has {most_senses} senses; the limit is {MAX_SENSES}")
    seams = tuple(itertools.accumulate(map(len, train_corpora[:-1])))
    return Task(inventory, train, dev, tests, provenance, is_ordered_by_training, seams)


def _labelled(names: Sequence[str]) -> tuple[list[list[Sentence]], list[dict[str, str]]]:
    """The corpora, and the provenance of each."""
    corpora, sources = [], []
    for name in names:
        sentences, source = load.corpus(name)
        require_labels(sentences, name)
        corpora.append(sentences)
        sources.append(source)
    return corpora, sources


def _inventory_name(settings: TaskSettings, corpora: Sequence[list[Sentence]]) -> str:
    """What `load.inventory` calls it, or "" if it is to be made from the training labels."""
    if settings.inventory == "labels":
        return ""
    if settings.inventory == "sample" or "sample" in settings.train:
        return "sample"
    labels = (target.senses[0] for corpus in corpora for target in targets_of(corpus))
    return "wordnet" if any(map(key_pos, labels)) else ""


def _corpus_names(settings: TaskSettings, inventory_name: str) -> dict[str, list[str]]:
    """What --dev and --test stand for, once auto and none are settled."""
    if inventory_name == "sample" or "sample" in settings.train:
        usual = {"dev": "sample_dev", "test": "sample_test"}
    elif inventory_name and store.has_evaluation():
        usual = {"dev": DEVELOPMENT_SET, "test": "ALL"}
    else:
        usual = {"dev": "none", "test": HELD_OUT}
    names = {}
    for role, usual_name in usual.items():
        given = [usual_name if name == "auto" else name for name in getattr(settings, role)]
        names[role] = [name for name in dict.fromkeys(given) if name != "none"]
        if HELD_OUT in names[role] and len(names[role]) > 1:
            raise WsdError(f"--{role}: auto stands for no corpus here, so name each one")
    return names


def _ready_for_training(
    corpora: Sequence[list[Sentence]], settings: TaskSettings, protected: Sequence[Sentence]
) -> list[list[Sentence]]:
    """Each corpus as often as its weight says, without copies of the `protected` sentences."""
    ready: list[list[Sentence]] = []
    weights = itertools.cycle(settings.train_weights)
    for name, corpus in zip(lists.short_names(settings.train), corpora, strict=True):
        corpus = splits.without_copies(corpus, protected)
        if not targets_of(corpus):
            raise WsdError(f"{name}: nothing is left to train on beside --dev and --test")
        if settings.inventory != "labels":
            # Only after the splits, so that no label chooses the word of a scored instance.
            corpus = named_by_labels(corpus)
        if ready:
            corpus = lists.marked(corpus, name)
        ready.append(lists.weighted(corpus, next(weights)))
    return ready


def _needs_training_order(
    settings: TaskSettings, names: Sequence[str], tests: Sequence[list[Sentence]]
) -> bool:
    if settings.sense_order != "auto":
        return settings.sense_order == "training"
    corpora = [settings.train[0] if name == HELD_OUT else name for name in names]
    return any(map(_is_from_semcor, corpora, tests, strict=True))


def _is_from_semcor(name: str, sentences: list[Sentence]) -> bool:
    if name in load.CORPUS_NAMES:
        return name == "semcor"
    return is_semcor(Path(name).expanduser()) or is_semcor_text(sentences)


def _resolved(sentences: list[Sentence], name: str, inventory: Inventory | None) -> list[Sentence]:
    """The corpus `name`, with its labels spelt as the inventory has them."""
    if inventory is None or name in load.COMPILED_CORPORA:  # these were, as they were prepared
        return sentences
    in_semcor_format = name not in load.CORPUS_NAMES and is_semcor(Path(name).expanduser())
    tolerance = SEMCOR_TOLERANCE if in_semcor_format else 0.0
    sentences, skipped = resolve_labels(sentences, inventory, name, tolerance)
    if skipped:
        log.warning("%s: skipped %d tags that are not in %s", name, skipped, inventory.name)
    return sentences
