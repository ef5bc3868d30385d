"""What every format shares: the fields that can be printed, a column at a time."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from wsd_tag.command.pieces import Piece
from wsd_tag.tagging.words import WORDNET_FIELDS, Word

PLACE_FIELDS = ("source", "id")  # the same for a whole piece
_SENSE_FIELDS = ("lemma", "pos", "sense_key", *WORDNET_FIELDS)  # the same wherever a sense stands
_SHARES = ("probability", "confidence")
FIELDS = (
    *PLACE_FIELDS,
    "text",
    "start",
    "end",
    "particle",
    *_SENSE_FIELDS,
    *_SHARES,
    "alternatives",
)
_sense_of = operator.attrgetter("lemma", "pos", "sense_key")  # words may share a corpus's own label


class Format:
    """A subclass turns each piece's words into text, and says how a value is written."""

    default_fields: ClassVar[tuple[str, ...]] = (
        *(*PLACE_FIELDS, "text", "start", "end", "lemma", "pos", "sense_key", "offset"),
        *("synset_name", "probability", "confidence", "particle"),
    )
    is_for_programs: ClassVar[bool] = True  # and so in UTF-8, with every character as it is

    def __init__(self, fields: Sequence[str]) -> None:
        self.fields = fields
        self._sense_fields = [field for field in fields if field in _SENSE_FIELDS]
        self._written_senses: dict[tuple[str, str, str], list[str]] = {}

    def opening(self) -> str:
        return ""

    def text(self, piece: Piece, words: list[Word]) -> str:
        raise NotImplementedError

    def closing(self) -> str:
        return ""

    def written(self, value: Any) -> str:
        raise NotImplementedError

    def columns(self, piece: Piece, words: list[Word]) -> list[Sequence[str]]:
        """For each field, its written values. Each sense's are written only once."""
        by_word = zip(*map(self._written_sense, words), strict=True)
        sense_columns = dict(zip(self._sense_fields, by_word, strict=False))
        column_of = functools.partial(self._column, piece, words)
        return [sense_columns.get(field) or column_of(field) for field in self.fields]

    def _column(self, piece: Piece, words: list[Word], field: str) -> list[str]:
        if field in PLACE_FIELDS:
            return [self.written(getattr(piece, field))] * len(words)
        write: Callable[[Any], str] = self.written
        if field in _SHARES:
            write = "{:.4f}".format
        elif field in ("start", "end"):
            write = str
        elif field == "particle":
            none = self.written(None)
            return [self.written(word.particle) if word.particle else none for word in words]
        elif field == "alternatives":
            return [self.written(_probabilities(word)) for word in words]
        return list(map(write, map(operator.attrgetter(field), words)))

    def _written_sense(self, word: Word) -> list[str]:
        written = self._written_senses.get(_sense_of(word))
        if written is None:
            written = [self.written(getattr(word, field)) for field in self._sense_fields]
            self._written_senses[_sense_of(word)] = written
        return written


def _probabilities(word: Word) -> dict[str, float]:
    return {sense.sense_key: round(sense.probability, 4) for sense in word.alternatives}


def flat(value: Any) -> str:
    """For a format that has no lists.

    >>> [flat(value) for value in (None, (3, 6), {"a": 0.75, "b": 0.25})]
    ['', '3; 6', 'a 0.75; b 0.25']
    """
    if isinstance(value, dict):
        value = [f"{key} {item}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value))
    return "" if value is None else str(value)
