"""Cuts sentences into an encoder's pieces, and packs them into rows of one length."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hcan.accurate.pretrained import compiled_tokenizer
from wsd_tag.arrays import Arrays
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import MAX_PIECES

_AS_TYPED = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "`": "'"}
_CLOSING = re.compile(r"[,.;:?!)\]%”]+|''|-RRB-|n['’]t|['’](s|re|ve|ll|d|m)?", re.IGNORECASE)
_OPENING = frozenset(["``", "`", "(", "[", "$", "“", "‘", "-LRB-"])


class Passage(NamedTuple):
    """Pieces that attend to one another."""

    pieces: list[int]
    spans: list[tuple[int, int, int]]  # first piece, last piece, and the span's number


@dataclasses.dataclass(frozen=True)
class Rows:
    pieces: np.ndarray  # [R, L]
    positions: np.ndarray  # [R, L], within the passage
    passages: np.ndarray  # [R, L], equal within one
    first: np.ndarray  # [spans], ascending places among the R × L
    last: np.ndarray
    numbers: np.ndarray  # [spans]

    def __len__(self) -> int:
        return len(self.pieces)

    def batch(self, rows: np.ndarray) -> tuple[np.ndarray, Arrays]:
        """Which spans lie in `rows`, and the arrays of just those rows and spans."""
        length = self.pieces.shape[1]
        starts, stops = (self.first.searchsorted(x * length) for x in (rows, rows + 1))
        spans = np.concatenate([*map(np.arange, starts, stops, strict=True)])
        shifts = np.repeat(np.arange(len(rows)) - rows, stops - starts) * length
        batch = {name: getattr(self, name)[rows] for name in ("pieces", "positions", "passages")}
        ends = {x: (getattr(self, x)[spans] + shifts).astype(np.int32) for x in ("first", "last")}
        return spans, batch | ends


class Packer:
    def __init__(self, tokenizer: np.ndarray, length: int) -> None:
        """`tokenizer` is the bytes of a tokenizer.json."""
        self._tokenizer = compiled_tokenizer(tokenizer)
        self._start, self._end = self._tokenizer.encode("").ids
        self._word_pieces = functools.lru_cache(1 << 18)(self._cut)
        self.length = length

    def _cut(self, word: str, spaced: bool) -> list[int]:
        text = " " * spaced + _AS_TYPED.get(word, word).replace("_", " ")
        ids = self._tokenizer.encode(text[: 32 * MAX_PIECES], add_special_tokens=False).ids
        return ids[: min(MAX_PIECES, self.length - 2)] or [self._end]

    def _typeset(self, words: Sequence[str]) -> list[list[int]]:
        """Corpora put spaces round punctuation, which the encoder never saw."""
        cut, spaced, quoting = [], True, False
        for word in words:
            quoting ^= word == '"'
            closing = not quoting if word == '"' else _CLOSING.fullmatch(word)
            cut.append(self._word_pieces(word, spaced and not closing))
            spaced = not (quoting if word == '"' else word in _OPENING)
        return cut

    def targets(self, sentences: Iterable[Sentence], neighbours: bool) -> Rows:
        """Spans are the targets, numbered in order. With `neighbours`, a passage takes as many of a
        document's consecutive sentences as fit in a row.
        """
        passages: list[Passage] = []
        document, count = None, 0
        for sentence in sentences:
            words = self._typeset(sentence.words)
            size = sum(map(len, words))
            if not neighbours or sentence.document != document or self._over(passages[-1], size):
                passages.append(Passage([self._start], []))
            document, places = sentence.document, []
            share = -(-size // -(-max(size, 1) // (self.length - 2)))  # even parts of a long one
            for pieces in words:
                passage = passages[-1]
                if self._over(passage, len(pieces)) or size > share < len(passage.pieces):
                    passages.append(passage := Passage([self._start], []))
                places.append((passage, len(passage.pieces), len(passage.pieces) + len(pieces) - 1))
                passage.pieces.extend(pieces)
            for target in sentence.targets:
                passage, first, last = places[target.position]
                passage.spans.append((first, last, count))
                count += 1
        return self._packed([passage for passage in passages if passage.spans])

    def texts(self, texts: Sequence[str], limit: int) -> Rows:
        """Each span is one whole text, of at most `limit` pieces."""
        passages = []
        for number, text in enumerate(self._tokenizer.encode_batch(texts)):
            pieces = text.ids[:-1][: min(limit, self.length) - 1]
            passages.append(Passage(pieces, [(0, len(pieces), number)]))
        return self._packed(passages)

    def _over(self, passage: Passage, more: int) -> bool:
        return len(passage.pieces) + more >= self.length

    def _packed(self, passages: list[Passage]) -> Rows:
        """Longest first, each passage goes in the fullest row that has room."""
        length, count, spans = self.length, 0, []
        table = np.zeros((3, len(passages), length), np.int32)
        by_room: list[list[int]] = [[] for _ in range(length + 1)]
        order = np.random.default_rng(0).permutation(len(passages)).tolist()
        for number in sorted(order, key=lambda i: -len(passages[i].pieces)):
            pieces = [*passages[number].pieces, self._end]
            room = next((r for r in range(len(pieces), length) if by_room[r]), length)
            row, count = (by_room[room].pop(), count) if room < length else (count, count + 1)
            by_room[room - len(pieces)].append(row)
            own = table[:, row, length - room :][:, : len(pieces)]
            own[0], own[1], own[2] = pieces, np.arange(len(pieces)), room
            origin = (row + 1) * length - room
            spans += [(origin + a, origin + b, n) for a, b, n in passages[number].spans]
        pieces, positions, owners = table[:, :count].copy()
        return Rows(pieces, positions, owners, *np.array(sorted(spans), np.int64).reshape(-1, 3).T)
