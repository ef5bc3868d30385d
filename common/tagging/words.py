"""What a tagger returns."""

import dataclasses
import functools
import warnings
from typing import Any

import numpy as np

from common.errors import WsdError
from common.lexicon.inventory import Inventory, Synset
from common.resources import store


@dataclasses.dataclass(slots=True)
class Sense:
    sense_key: str
    probability: float
    _inventory: Inventory = dataclasses.field(repr=False, compare=False)
    _number: int = dataclasses.field(repr=False, compare=False)

    @property
    def _synset(self) -> Synset:
        return self._inventory.synset(self._inventory.synset_number(self._number))

    @property
    def offset(self) -> int:
        """The synset's offset in WordNet 3.0."""
        return self._synset.offset

    @property
    def synset_name(self) -> str:
        """NLTK's name for the synset, such as bank.n.01."""
        return _synset_name(self._inventory, self._inventory.synset_number(self._number))

    @property
    def definition(self) -> str:
        return self._synset.definition

    @property
    def synset(self) -> Any:
        """NLTK's `Synset`. It needs WordNet, in NLTK's data or the prepared data."""
        return nltk_wordnet().synset_from_pos_and_offset(self._synset.pos, self.offset)


@dataclasses.dataclass(slots=True)
class Word(Sense):
    """A word of a text, with its likeliest sense. `text` is the text's `[start:end]`."""

    text: str
    start: int
    end: int
    lemma: str
    pos: str  # n, v, a or r
    _probabilities: np.ndarray = dataclasses.field(repr=False, compare=False)

    @property
    def alternatives(self) -> list[Sense]:
        """All the senses of its lemma and part of speech, the likeliest first."""
        inventory, numbers = self._inventory, self._inventory.senses(self.lemma, self.pos)
        senses = [
            Sense(inventory.keys[number], probability, inventory, number)
            for number, probability in zip(numbers, self._probabilities.tolist(), strict=False)
        ]
        return sorted(senses, key=lambda sense: -sense.probability)


def _synset_name(inventory: Inventory, number: int) -> str:
    """Its place among its first lemma's synsets. NLTK 3.10 counts satellites among themselves."""
    synset = inventory.synset(number)
    lemma = synset.lemmas[0].lower()
    rivals = [
        inventory.synset_number(sense)
        for sense in inventory.senses(lemma, synset.pos.replace("s", "a"))
        if synset.pos != "s" or "%5" in inventory.keys[sense]
    ]
    return f"{lemma}.{synset.pos}.{rivals.index(number) + 1:02}"


@functools.cache
def nltk_wordnet() -> Any:
    import nltk
    from nltk.corpus import wordnet
    from nltk.corpus.reader import WordNetCorpusReader

    try:
        wordnet.ensure_loaded()
        return wordnet
    except LookupError:
        if not store.is_prepared("wordnet"):
            raise WsdError(
                "WordNet is not installed; run python -m experiments.prepare_data "
                "--resources=wordnet"
            ) from None

    class Reader(WordNetCorpusReader):
        def map_wn(self, *_: object) -> None:
            """NLTK would look in its own data for WordNet 3.0, which this is."""

    nltk.data.path.append(str(store.data_dir()))  # it reads nothing outside these
    with warnings.catch_warnings(action="ignore"):  # that other languages are unavailable
        return Reader(str(store.folder("wordnet")), None)
