"""Packs segments of text into rows of one length, with almost no padding.

Axes: R rows of L pieces, and S spans. A piece is a token of the encoder's own tokeniser.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from common.nn.tensors import Tensor
from wsd_tag.indexing import joined_ranges


class PieceSpan(NamedTuple):
    """The pieces of a target, or of a whole gloss, whose mean state is wanted."""

    first: int
    last: int
    number: int  # of that target or gloss


class Segment(NamedTuple):
    """Pieces that attend to one another. They include the start piece, but not the end piece."""

    pieces: list[int]
    spans: list[PieceSpan]


class PieceBatch(TypedDict):
    """Some rows, and the spans that lie in them."""

    pieces: Tensor  # [R, L]
    positions: Tensor  # [R, L], within the segment
    segments: Tensor  # [R, L], equal within one segment, and 0 in padding
    first: Tensor  # [S], ascending places among the R × L pieces
    last: Tensor  # [S]


@dataclasses.dataclass(frozen=True)
class PackedRows:
    """A whole text, in the arrays that `PieceBatch` describes."""

    pieces: np.ndarray
    positions: np.ndarray
    segments: np.ndarray
    first: np.ndarray
    last: np.ndarray
    numbers: np.ndarray  # [S], each span's `PieceSpan.number`

    def __len__(self) -> int:
        return len(self.pieces)

    def batch(self, rows: np.ndarray) -> tuple[np.ndarray, PieceBatch]:
        """The numbers of the spans that lie in `rows`, and the batch of those rows."""
        length = self.pieces.shape[1]
        span_starts = self.first.searchsorted(rows * length)
        span_stops = self.first.searchsorted((rows + 1) * length)
        row_in_batch, spans = joined_ranges(span_starts, span_stops)
        row_starts = row_in_batch * length
        return self.numbers[spans], {
            "pieces": self.pieces[rows],
            "positions": self.positions[rows],
            "segments": self.segments[rows],
            "first": (row_starts + self.first[spans] % length).astype(np.int32),
            "last": (row_starts + self.last[spans] % length).astype(np.int32),
        }


def pack(segments: Sequence[Segment], end_piece: int, length: int) -> PackedRows:
    """Longest first, each segment goes in the fullest row that has room for it and `end_piece`."""
    shape = (len(segments), length)  # at worst, each needs a row
    pieces = np.zeros(shape, np.int32)
    positions = np.zeros(shape, np.int32)
    marks = np.zeros(shape, np.int32)
    spans = []
    space = _FreeSpace(length)
    for segment in _longest_first(segments):
        size = len(segment.pieces) + 1
        row, start = space.take(size)
        columns = slice(start, start + size)
        pieces[row, columns] = [*segment.pieces, end_piece]
        positions[row, columns] = np.arange(size)
        marks[row, columns] = length - start  # never 0, and unlike those of the row's others
        origin = row * length + start
        for span in segment.spans:
            spans.append((origin + span.first, origin + span.last, span.number))

    first, last, numbers = np.array(sorted(spans), np.int64).reshape(-1, 3).T
    used = np.arange(space.row_count)
    return PackedRows(pieces[used], positions[used], marks[used], first, last, numbers)


def _longest_first(segments: Sequence[Segment]) -> list[Segment]:
    """Those of one length come in a fixed random order, so that a row mixes documents."""
    order = np.random.default_rng(0).permutation(len(segments))
    shuffled = [segments[number] for number in order.tolist()]
    return sorted(shuffled, key=lambda segment: len(segment.pieces), reverse=True)


class _FreeSpace:
    """Keeps count of the room that is left at the end of each row."""

    def __init__(self, length: int) -> None:
        self.row_count = 0
        self._length = length
        self._rows_by_room: list[list[int]] = [[] for _ in range(length)]

    def take(self, size: int) -> tuple[int, int]:
        """Reserves `size` pieces, and returns their row and their first column."""
        row, room = self._fullest_row_with_room(size)
        self._rows_by_room[room - size].append(row)
        return row, self._length - room

    def _fullest_row_with_room(self, size: int) -> tuple[int, int]:
        """That row and its room. It is a new row if no other will do."""
        for room in range(size, self._length):
            if self._rows_by_room[room]:
                return self._rows_by_room[room].pop(), room
        self.row_count += 1
        return self.row_count - 1, self._length
