"""Finds the gold labels and each system's answers, from what a user calls them."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.formats.comparison import Labels
from common.formats.labels import SEMCOR_TOLERANCE, require_labels
from common.formats.readers import CORPUS_SUFFIXES, is_semcor
from common.resources import load
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.loading import load_system
from wsd_tag.records import Sentence, gold_of
from wsd_tag.shipped import WORDNET

_GOLD_SUFFIX = ".gold.key.txt"


@functools.cache
def shipped_wordnet() -> Inventory:
    """WordNet 3.0's words and keys, without glosses. They need no prepared data."""
    with np.load(WORDNET) as model:
        return Inventory({name: model[name] for name in ("name", "words", "word_starts", "keys")})


class Gold:
    """A key file, a labelled corpus, or the name of one of `load.CORPUS_NAMES`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = Path(name).expanduser()
        self._is_named = name in load.CORPUS_NAMES and not self._path.exists()
        self._is_corpus = (
            self._is_named or self._path.is_dir() or self._path.suffix.lower() in CORPUS_SUFFIXES
        )

    @functools.cached_property
    def corpus(self) -> str | None:
        """What `load.corpus` calls the text. That of a key file is the corpus beside it, if any."""
        if self._is_corpus:
            return self.name if self._is_named else str(self._path.absolute())
        stem = str(self._path.absolute()).removesuffix(_GOLD_SUFFIX)
        beside = [stem + suffix for suffix in (".data.xml", ".xml")]
        return next((name for name in beside if Path(name).is_file()), None)

    @functools.cached_property
    def sentences(self) -> list[Sentence]:
        return load.corpus(self.corpus).value if self.corpus else []

    def labels(self) -> Path | Labels:
        if not self._is_corpus:
            return self._path
        require_labels(self.sentences, self.name)
        in_semcor_format = not self._is_named and is_semcor(self._path)
        tolerance = SEMCOR_TOLERANCE if in_semcor_format else 0.0
        return Labels(self.name, gold_of(self.sentences), tolerance)


def answers_of(names: Sequence[str], gold: Gold, precision: str) -> list[Path | Labels]:
    """Each of `names` is a key file, or a run folder, whose model then answers the gold corpus."""
    paths = [Path(name).expanduser() for name in names]
    for path in paths:  # all of them, before any model's long work
        if not path.exists():
            raise WsdError(f"{path}: no such file or run folder")
        if path.is_dir() and not gold.corpus:
            raise WsdError(
                f"{path}: a run folder needs the text to answer, and {gold.name} has only labels; "
                "give its corpus as GOLD"
            )
    return [_predicted(path, gold, precision) if path.is_dir() else path for path in paths]


def _predicted(folder: Path, gold: Gold, precision: str) -> Labels:
    answers = load_system(folder, precision).predict(gold.sentences)
    if not answers:
        raise WsdError(f"{folder}: the model's sense inventory has none of {gold.name}'s words")
    return Labels(str(folder), answers)
