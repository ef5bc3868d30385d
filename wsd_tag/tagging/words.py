"""What a tagger returns: plain values, which hold no part of the model that made them."""

import dataclasses
from typing import Any, NamedTuple

from wsd_tag.tagging.synsets import SynsetFacts, facts_of, nltk_synset

# A sense key and its definition. WordNet's keys have None, as theirs can be looked up.
type Label = tuple[str, str | None]


class Entry(NamedTuple):
    lemma: str
    pos: str
    labels: tuple[Label, ...]


@dataclasses.dataclass(slots=True)
class Sense:
    """Where a model's senses aren't WordNet's, `offset`, `synset_name` and `synset` are None."""

    sense_key: str
    probability: float
    _own_definition: str | None = dataclasses.field(repr=False)

    @property
    def _facts(self) -> SynsetFacts | None:
        return facts_of(self.sense_key) if self._own_definition is None else None

    @property
    def offset(self) -> int | None:
        """The synset's offset in WordNet 3.0."""
        facts = self._facts
        return facts.offset if facts else None

    @property
    def synset_name(self) -> str | None:
        """NLTK's name for the synset, such as bank.n.01."""
        facts = self._facts
        return facts.name if facts else None

    @property
    def definition(self) -> str:
        facts = self._facts
        return facts.definition if facts else self._own_definition or ""

    @property
    def synset(self) -> Any:
        """NLTK's `Synset`. It needs WordNet, in NLTK's data or the prepared data."""
        facts = self._facts
        return nltk_synset(facts.pos, facts.offset) if facts else None

    def to_dict(self) -> dict[str, Any]:
        """Every field but `synset`, in types that JSON can hold."""
        return {
            "sense_key": self.sense_key,
            "offset": self.offset,
            "synset_name": self.synset_name,
            "probability": self.probability,
            "definition": self.definition,
        }


@dataclasses.dataclass(slots=True)
class Word(Sense):
    """A word of a text, with its likeliest sense. `text` is the text's `[start:end]`."""

    text: str
    start: int
    end: int
    lemma: str
    pos: str  # n, v, a or r
    # That the span, lemma, part of speech and sense are all right.
    confidence: float = dataclasses.field(compare=False)
    particle: tuple[int, int] | None  # the start and end of "off" in "called it off"
    # Every sense of that lemma and part of speech, in the inventory's order.
    _labels: tuple[Label, ...] = dataclasses.field(repr=False, compare=False)
    _probabilities: tuple[float, ...] = dataclasses.field(repr=False, compare=False)

    @property
    def alternatives(self) -> list[Sense]:
        """All the senses of its lemma and part of speech, the likeliest first."""
        pairs = zip(self._labels, self._probabilities, strict=True)
        senses = [Sense(key, probability, definition) for (key, definition), probability in pairs]
        return sorted(senses, key=lambda sense: -sense.probability)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "start": self.start,
            "end": self.end,
            "lemma": self.lemma,
            "pos": self.pos,
            "particle": self.particle and list(self.particle),
            **super().to_dict(),
            "confidence": self.confidence,
            "alternatives": [sense.to_dict() for sense in self.alternatives],
        }
