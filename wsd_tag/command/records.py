"""Reads the rows of a CSV, TSV or JSON Lines file, each as an id and a text."""

import csv
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from wsd_tag.errors import WsdError

type Row = tuple[Any, str]  # its id and its text
_DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"  # for a file with one column, whose commas needn't be quoted
_ARRAY_START = re.compile(r"\s*\[\s*(\{|$)")  # a bracket, then an object or the line's end
_LONGEST_CELL = 1 << 26  # characters


def rows_of(lines: Iterator[str], name: object, column: str, id_column: str) -> Iterator[Row]:
    """`lines` keep their ends. Without an `id_column`, rows are numbered from 1."""
    numbered = itertools.dropwhile(lambda pair: not pair[1].strip(), enumerate(lines, 1))
    first_number, first_line = next(numbered, (1, ""))
    if not first_line:
        raise WsdError(f"{name}: is empty, so it has no column {column!r}")
    lines = itertools.chain([first_line], lines)
    if _ARRAY_START.match(first_line):
        raise WsdError(f"{name}: is one JSON array; save it as JSON Lines, an object on each line")
    read = _json_rows if first_line.lstrip().startswith("{") else _table_rows
    return read(lines, first_number, name, [column, *filter(None, [id_column])])


def _json_rows(
    lines: Iterator[str], first_number: int, name: object, columns: Sequence[str]
) -> Iterator[Row]:
    filled = (pair for pair in enumerate(lines, first_number) if pair[1].strip())
    for count, (number, line) in enumerate(filled, 1):
        place = f"{name}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply, or a number is too long")
            raise WsdError(f"{place}: not a line of JSON ({cause})") from None
        if not isinstance(record, dict):
            raise WsdError(f"{place}: not a JSON object; each line must hold one")
        keys = list(record)
        text, *ids = (record[keys[_place_of(column, keys, place)]] for column in columns)
        if not isinstance(text, str | None):
            raise WsdError(f"{place}: {columns[0]!r} holds no text, but a {type(text).__name__}")
        yield ids[0] if ids else count, text or ""


def _table_rows(
    lines: Iterator[str], first_number: int, name: object, columns: Sequence[str]
) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    header_line = next(lines)
    if header_line.lower().startswith("sep=") and len(header_line.rstrip("\r\n")) == len("sep=;"):
        delimiter = header_line[len("sep=")]  # Excel's way to say so
        first_number += 1
    else:
        delimiter = _delimiter_of(header_line, columns[0])
        lines = itertools.chain([header_line], lines)
    # Quotes must be right, or one stray would swallow the rows that follow it.
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    number = first_number  # of the line on which the next row starts
    try:
        header = next(reader, [])
        places = [_place_of(column, header, name) for column in columns]
        count = 0
        number = first_number + reader.line_num
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                raise csv.Error(f"it has {len(cells)} cells, and the header has {len(header)}")
            if any(map(str.strip, cells)):
                count += 1
                text, *ids = (cells[place] if place < len(cells) else "" for place in places)
                yield ids[0] if ids else count, text
            number = first_number + reader.line_num
    except csv.Error as error:
        raise WsdError(
            f"{name}, line {number}: not a row of the table ({error}); a cell with a quote or a "
            "separator must be in quotes, with its own doubled"
        ) from None


def _delimiter_of(header_line: str, column: str) -> str:
    """The one that parts `column` from others; or else any that the header has."""
    headers = {own: next(csv.reader([header_line], delimiter=own)) for own in _DELIMITERS}
    parting = [own for own, names in headers.items() if len(names) > 1]
    finding = [own for own in parting if _plain(column) in map(_plain, headers[own])]
    if finding or _plain(header_line) != _plain(column):
        return next(iter(finding or parting), _NO_DELIMITER)
    return _NO_DELIMITER


def _place_of(column: str, names: Sequence[str], place: object) -> int:
    """Letter case and spaces count only if they tell two columns apart."""
    matches = [number for number, name in enumerate(names) if name == column]
    matches = matches or [n for n, name in enumerate(names) if _plain(name) == _plain(column)]
    if len(matches) != 1:
        cause = "several columns called" if matches else "no column"
        listed = ", ".join(repr(name[:40]) for name in names[:50])
        raise WsdError(f"{place}: has {cause} {column!r}; its columns are {listed}")
    return matches[0]


def _plain(name: str) -> str:
    return name.strip().strip('"').strip().casefold()
