"""The format CoNLL-U, with a word's fields among the MISC attributes of its first token."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from wsd_tag.command.conllu import MISC, NO_SPACE, Line
from wsd_tag.command.formats.fields import FIELDS, Format, flat
from wsd_tag.command.pieces import Piece
from wsd_tag.frontend.text import Tokens
from wsd_tag.tagging.words import Word

_PART_OF = "SensePartOf"  # a word's further tokens, and its particle, name its first one by this
_ESCAPES = str.maketrans(
    {"\\": r"\\", "|": r"\p", " ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
)
_UPOS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
_OTHER_TOKEN = re.compile(r"\w+(?:[.'’@/:-]+\w+)*|\S")
_RUN = re.compile(r"\S+")


def _attribute(field: str) -> str:
    """
    >>> _attribute("sense_key"), _attribute("synset_name")
    ('SenseKey', 'SenseSynsetName')
    """
    return "Sense" + field.removeprefix("sense_").title().replace("_", "")


_OWN_ATTRIBUTES = frozenset([_PART_OF, *map(_attribute, FIELDS)])


class Conllu(Format):
    default_fields = ("sense_key", "synset_name", "confidence")

    def __init__(self, fields: Sequence[str]) -> None:
        super().__init__(fields)
        self._prefixes = [f"{_attribute(field)}=" for field in fields]
        self._sentence_numbers = itertools.count(1)

    def text(self, piece: Piece, words: list[Word]) -> str:
        lines = piece.lines or list(self._own_lines(piece, words))
        tokens = [line for line in lines if line.start >= 0]
        ends = [token.end for token in tokens]
        attributes: dict[int, str] = {}  # by a token's place
        for word, *values in zip(words, *self.columns(piece, words), strict=True):
            first = bisect.bisect(ends, word.start)
            if first in attributes:  # a token gets one sense at most
                continue
            others = [*range(first + 1, bisect.bisect_left(ends, word.end) + 1)]
            if word.particle:
                others.append(bisect.bisect(ends, word.particle[0]))
            attributes |= dict.fromkeys(others, f"{_PART_OF}={tokens[first].columns[0]}")
            pairs = zip(self._prefixes, values, strict=True)
            attributes[first] = "|".join([prefix + value for prefix, value in pairs if value])

        for place, (columns, _, _) in enumerate(tokens):
            if columns[MISC] != "_" or place in attributes:
                columns[MISC] = _with_attributes(columns[MISC], attributes.get(place, ""))
        return "".join(["\t".join(line.columns) + "\n" for line in lines])

    def written(self, value: Any) -> str:
        return flat(value).translate(_ESCAPES)

    def _own_lines(self, piece: Piece, words: list[Word]) -> Iterator[Line]:
        """For plain text. Only a word of one token has a lemma and a part of speech."""
        text, origin, _ = piece.part
        word_at = {(word.start - origin, word.end - origin): word for word in words}
        for number, spans in enumerate(_sentences(text, list(word_at))):
            if number == origin == 0:
                name = " ".join(f"{piece.source} {flat(piece.id)}".split())
                yield Line([f"# newdoc id = {name}"])
            yield Line([f"# sent_id = {next(self._sentence_numbers)}"])
            yield Line(["# text = " + " ".join(text[spans[0][0] : spans[-1][1]].split())])
            for id, (start, end) in enumerate(spans, 1):
                word = word_at.get((start, end))
                lemma, upos = (word.lemma, _UPOS[word.pos]) if word else ("_", "_")
                misc = NO_SPACE if text[end : end + 1].strip() else "_"
                columns = [str(id), text[start:end], lemma, upos, "_", "_", "_", "_", "_", misc]
                yield Line(columns, origin + start, origin + end)
            yield Line([""])


def _with_attributes(misc: str, new: str) -> str:
    """Those from an earlier tagging are replaced."""
    old = [] if misc == "_" else misc.split("|")
    kept = [own for own in old if own.partition("=")[0] not in _OWN_ATTRIBUTES]
    return "|".join([*kept, new] if new else kept) or "_"


def _sentences(text: str, words: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """The spans of each one's tokens, which cover all of the text but its spaces."""
    located = Tokens.of([text])
    sentence_starts = set(located.starts[located.starts_sentence].tolist())
    spans: list[tuple[int, int]] = []
    done = 0
    for start, end in [*words, (len(text), len(text))]:
        between = [match.span() for match in _OTHER_TOKEN.finditer(text, done, start)]
        word_tokens = [match.span() for match in _RUN.finditer(text, start, end)]
        for span in [*between, *word_tokens[:1]]:
            if span[0] in sentence_starts and spans and span[0] > spans[-1][1]:
                yield spans
                spans = []
            spans.append(span)
        spans += word_tokens[1:]
        done = end
    if spans:
        yield spans
