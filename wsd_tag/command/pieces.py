"""From the command's inputs to the pieces of text that are tagged, each with where it came from."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from wsd_tag.command import conllu
from wsd_tag.command.arrivals import arrivals
from wsd_tag.command.inputs import Input
from wsd_tag.command.records import rows_of
from wsd_tag.tagging.parts import Part, parts_of, parts_of_whole


class Piece(NamedTuple):
    source: str | int  # as `Input` has it
    id: Any  # a row's, or a line's number; None for a whole file
    part: Part
    is_last: bool = False  # of a row or a line
    lines: list[conllu.Line] | None = None  # of CoNLL-U input


def text_pieces(given: Input) -> Iterator[Piece]:
    return (Piece(given.source, None, part) for part in parts_of(given.blocks()))


def row_pieces(given: Input, column: str, id_column: str) -> Iterator[Piece]:
    for id, text in rows_of(given.lines(keep_ends=True), given.name, column, id_column):
        yield from _pieces(given.source, id, text)


def line_pieces(given: Input) -> Iterator[list[Piece]]:
    """Each list has those of the lines that were waiting."""
    numbers = itertools.count(1)
    for lines in arrivals(given.lines()):
        yield [piece for line in lines for piece in _pieces(given.source, next(numbers), line)]


def conllu_pieces(given: Input) -> Iterator[Piece]:
    """The input may be CoNLL-U itself, or plain text."""
    lines = given.lines(keep_ends=True)
    opening = []
    for line in lines:
        opening.append(line)
        if line.strip() and not line.startswith("#"):
            break
    lines = itertools.chain(opening, lines)
    if conllu.is_conllu("".join(opening)) or str(given.source).lower().endswith(".conllu"):
        bare_lines = (line.rstrip("\r\n") for line in lines)
        for text, own_lines in conllu.sentence_groups(bare_lines, given.name):
            yield Piece(given.source, None, Part(text), lines=own_lines)
    else:
        yield from (Piece(given.source, None, part) for part in parts_of(lines))


def _pieces(source: str | int, id: Any, text: str) -> list[Piece]:
    return [Piece(source, id, part, part.end == len(text)) for part in parts_of_whole(Part(text))]
