"""What a tagger returns: plain values, which hold no part of the model that made them."""

import dataclasses
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

from wsd_tag.tagging import markup, synsets
from wsd_tag.tagging.synsets import SynsetFacts, facts_of, nltk_synset

# The fields that follow from a sense key alone.
WORDNET_FIELDS = (
    *("offset", "synset_name", "definition", "synonyms", "examples", "hypernyms", "supersense"),
    "ili",
)
# A sense key and its definition. WordNet's keys have None, as theirs can be looked up.
type Label = tuple[str, str | None]


class Entry(NamedTuple):
    lemma: str
    pos: str
    labels: tuple[Label, ...]


@dataclasses.dataclass(slots=True)
class Sense:
    """Where a model's senses aren't WordNet's, WordNet's fields are None or empty."""

    sense_key: str
    probability: float
    _own_definition: str | None = dataclasses.field(repr=False)

    @property
    def label(self) -> Label:
        return self.sense_key, self._own_definition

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
    def synonyms(self) -> list[str]:
        """The synset's other lemmas, with spaces between their words."""
        facts = self._facts
        lemmas = synsets.synset_of(facts).lemmas if facts else ()
        own_lemma = self.sense_key.rpartition("%")[0]
        return [lemma.replace("_", " ") for lemma in lemmas if lemma.lower() != own_lemma]

    @property
    def examples(self) -> list[str]:
        facts = self._facts
        return list(synsets.synset_of(facts).examples) if facts else []

    @property
    def hypernyms(self) -> list[str]:
        """The names of the synsets just above this one, such as canine.n.02."""
        facts = self._facts
        return synsets.hypernyms_of(facts) if facts else []

    @property
    def supersense(self) -> str | None:
        """One of WordNet's 45 broad classes, such as noun.animal."""
        facts = self._facts
        return synsets.SUPERSENSES[synsets.synset_of(facts).lexicographer_file] if facts else None

    @property
    def ili(self) -> str | None:
        """The synset's id in the Interlingual Index, such as i46360."""
        facts = self._facts
        return synsets.ili_of(facts) if facts else None

    @property
    def synset(self) -> Any:
        """NLTK's `Synset`. It needs WordNet, in NLTK's data or the prepared data."""
        facts = self._facts
        return nltk_synset(facts.pos, facts.offset) if facts else None

    def to_dict(self) -> dict[str, Any]:
        """Every field but `synset`, in types that JSON can hold."""
        return {name: getattr(self, name) for name in ("sense_key", "probability", *WORDNET_FIELDS)}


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

    def values(self) -> tuple[Any, ...]:
        """What `Word(*values)` makes a copy from. They are strings, numbers and tuples."""
        return _word_values(self)

    def copy(self) -> Word:
        return Word(*_word_values(self))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Word, _word_values(self)  # which is several times as quick as the usual way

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


_word_values = operator.attrgetter(*(field.name for field in dataclasses.fields(Word)))
_COLUMNS = (
    *("text", "start", "end", "particle", "lemma", "pos", "sense_key", "probability"),
    *("confidence", *WORDNET_FIELDS),
)


class Words(list[Word]):
    """A list that knows its `text`, and so can show itself in a notebook."""

    def __init__(self, words: Iterable[Word] = (), text: str = "") -> None:
        super().__init__(words)
        self.text = text

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each word. It needs pandas."""
        import pandas

        return pandas.DataFrame(list(map(operator.attrgetter(*_COLUMNS), self)), columns=_COLUMNS)

    def _repr_html_(self) -> str:
        return markup.STYLE + markup.OPENING + markup.marked_up(self.text, self) + markup.CLOSING
