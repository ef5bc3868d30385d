"""Reads CoNLL-U, so that it can be written again with senses."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wsd_tag.errors import WsdError
from wsd_tag.tagging.parts import LONGEST

COLUMNS = 10
FORM, MISC = 1, 9
NO_SPACE = "SpaceAfter=No"
_ID = re.compile(r"\d+([-.]\d+)?")  # a word's, a contraction's or an empty node's


class Line(NamedTuple):
    columns: list[str]  # or one whole line, if that holds no word
    start: int = -1  # of a word's form, in the text
    end: int = -1


class Sentences(NamedTuple):
    """Consecutive ones of a document."""

    text: str
    lines: list[Line]


def is_conllu(block: str) -> bool:
    """Going by the first line that is neither blank nor a comment."""
    lines = (line for line in block.split("\n") if line.strip() and not line.startswith("#"))
    first_columns = next(lines, "").split("\t")
    return len(first_columns) > 2 and first_columns[0] in ("1", "1-2", "1-3", "0.1")


def sentence_groups(lines: Iterable[str], name: object) -> Iterator[Sentences]:
    text = ""
    held: list[Line] = []
    for is_blank, own in itertools.groupby(enumerate(lines, 1), lambda pair: not pair[1].strip()):
        if is_blank:
            continue
        numbered = list(own)
        starts_document = any(line.startswith("# newdoc") for _, line in numbered)
        if held and (starts_document or len(text) > LONGEST // 2):
            yield Sentences(text, held)
            text, held = "", []
        sentence = _sentence(numbered, name, len(text))
        text += sentence.text + "\n\n"
        held += [*sentence.lines, Line([""])]
    if held:
        yield Sentences(text, held)


def _sentence(numbered: list[tuple[int, str]], name: object, origin: int) -> Sentences:
    text = ""
    lines = []
    for number, line in numbered:
        columns = line.split("\t")
        if line.startswith("#"):
            lines.append(Line([line]))
        elif len(columns) != COLUMNS or not _ID.fullmatch(columns[0]):
            raise WsdError(f"{name}, line {number}: not an id and 9 more columns between tabs")
        elif columns[0].isdigit():
            start = origin + len(text)
            lines.append(Line(columns, start, start + len(columns[FORM])))
            text += columns[FORM] + ("" if NO_SPACE in columns[MISC] else " ")
        else:
            lines.append(Line([line]))
    return Sentences(text, lines)
