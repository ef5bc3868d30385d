"""The formats with a record for each word: JSON Lines, CSV and a table."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from wsd_tag.command.columns import aligned
from wsd_tag.command.formats.fields import PLACE_FIELDS, Format, flat
from wsd_tag.command.pieces import Piece
from wsd_tag.escapes import printable_line
from wsd_tag.tagging.words import Word

# A spreadsheet would compute such a cell, unless it is a plain number.
_FORMULA = re.compile(r"(?![-+]?[0-9.]+\Z)(?:\s*[-+=@＋－＝＠]|[\t\r\n])")
_HEADINGS = {"text": "word", "synset_name": "synset", "sense_key": "sense key", "probability": "p"}
_PROSE_FIELDS = ("definition", "examples", "synonyms", "hypernyms", "alternatives")


class JsonLines(Format):
    def __init__(self, fields: Sequence[str]) -> None:
        super().__init__(fields)
        self._template = "{" + ", ".join(f'"{field}": %s' for field in fields) + "}"

    def text(self, piece: Piece, words: list[Word]) -> str:
        return "\n".join([*self._records(piece, words), ""])

    def written(self, value: Any) -> str:
        if isinstance(value, str):
            return json.encoder.encode_basestring_ascii(value)
        return "null" if value is None else json.dumps(value)

    def _records(self, piece: Piece, words: list[Word]) -> Iterator[str]:
        return map(self._template.__mod__, zip(*self.columns(piece, words), strict=True))


class JsonAnswers(JsonLines):
    """One record for each line of input, which lists its words."""

    def __init__(self, fields: Sequence[str]) -> None:
        super().__init__([field for field in fields if field not in PLACE_FIELDS])
        self._held: list[str] = []  # of a line that is long enough to have several pieces

    def text(self, piece: Piece, words: list[Word]) -> str:
        self._held += self._records(piece, words)
        if not piece.is_last:
            return ""
        records, self._held = ", ".join(self._held), []
        source = self.written(piece.source)
        return f'{{"source": {source}, "line": {piece.id}, "words": [{records}]}}\n'


class Csv(Format):
    def opening(self) -> str:
        return ",".join(self.fields) + "\r\n"

    def text(self, piece: Piece, words: list[Word]) -> str:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(zip(*self.columns(piece, words), strict=True))
        return buffer.getvalue()

    def written(self, value: Any) -> str:
        text = value if isinstance(value, str) else flat(value)
        return f"'{text}" if _FORMULA.match(text) else text


class Table(Format):
    """Aligned columns for a terminal. If the last one is prose, it is flush left."""

    default_fields = ("id", "text", "synset_name", "sense_key", "probability", "definition")
    is_for_programs = False

    def text(self, piece: Piece, words: list[Word]) -> str:
        if not words:
            return ""
        columns = []
        for field, column in zip(self.fields, self.columns(piece, words), strict=True):
            if field in ("probability", "confidence"):
                column = [f"{getattr(word, field):.2f}" for word in words]
            columns.append([_HEADINGS.get(field, field), *column])
        ends_in_prose = len(columns) > 1 and self.fields[-1] in _PROSE_FIELDS
        prose = columns.pop() if ends_in_prose else [""] * len(columns[0])
        lines = zip(aligned(list(zip(*columns, strict=True))).split("\n"), prose, strict=True)
        return "".join(f"{left}  {printable_line(right)}".rstrip() + "\n" for left, right in lines)

    def written(self, value: Any) -> str:
        return unicodedata.normalize("NFC", " ".join(flat(value).split())) or "-"
