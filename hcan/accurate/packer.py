"""Cuts sentences into an encoder's pieces, and groups those into segments that fit a row."""

import functools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from hcan.accurate.pretrained import optional
from hcan.accurate.rows import PackedRows, PieceSpan, Segment, pack
from wsd_tag.balanced.pieces import compiled_tokenizer
from wsd_tag.indexing import ceil_div
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import MAX_PIECES

# How corpora in the Penn Treebank's style write some signs, and how people type them.
_AS_TYPED = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "`": "'"}
_CLOSING = re.compile(r"[,.;:?!)\]%”]+|''|-RRB-|n['’]t|['’](s|re|ve|ll|d|m)?", re.IGNORECASE)
_OPENING = frozenset(["``", "`", "(", "[", "$", "“", "‘", "-LRB-"])
_LONGEST_WORD = 32 * MAX_PIECES  # characters; the tokeniser is given no more of a word
_CACHED_WORDS = 1 << 18


class Packer:
    """Turns text into rows of `length` pieces. `tokenizer` is the bytes of a tokenizer.json."""

    def __init__(self, tokenizer: np.ndarray, length: int) -> None:
        self.length = length
        self._room = length - 2  # a row's room for text, between a start piece and an end piece
        optional("tokenizers")
        self._tokenizer = compiled_tokenizer(tokenizer)
        self._start, self._end = self._tokenizer.encode("").ids
        self._word_pieces = functools.lru_cache(_CACHED_WORDS)(self._cut)

    def targets(self, sentences: Iterable[Sentence], neighbours: bool) -> PackedRows:
        """The spans are the targets, numbered in order.

        With `neighbours`, a segment takes as many of a document's consecutive sentences as fit.
        """
        segments: list[Segment] = []
        document = None
        target_count = 0
        for sentence in sentences:
            words = self._typeset(sentence.words)
            size = sum(map(len, words))
            continues = neighbours and sentence.document == document
            if not (continues and self._fits(segments[-1], size)):
                segments.append(self._new_segment())
            document = sentence.document

            places = self._append_words(segments, words)
            for target in sentence.targets:
                segment, first = places[target.position]
                last = first + len(words[target.position]) - 1
                segment.spans.append(PieceSpan(first, last, target_count))
                target_count += 1
        with_targets = [segment for segment in segments if segment.spans]
        return pack(with_targets, self._end, self.length)

    def texts(self, texts: Sequence[str], limit: int) -> PackedRows:
        """Each span is one whole text, cut to `limit` pieces with its start and end pieces."""
        most_before_end = min(limit, self.length) - 1
        segments = []
        for number, encoding in enumerate(self._tokenizer.encode_batch(texts)):
            without_end = encoding.ids[:-1]
            pieces = without_end[:most_before_end]
            span = PieceSpan(first=0, last=len(pieces), number=number)
            segments.append(Segment(pieces, [span]))
        return pack(segments, self._end, self.length)

    def _append_words(
        self, segments: list[Segment], words: Sequence[list[int]]
    ) -> list[tuple[Segment, int]]:
        """Adds a sentence to the last of `segments`, and returns each word's segment and place.

        A sentence that is too long for a row goes on in new segments, in parts of about one size.
        """
        size = sum(map(len, words))
        part_count = max(1, ceil_div(size, self._room))
        part_size = ceil_div(size, part_count)
        places = []
        for pieces in words:
            segment = segments[-1]
            is_part_full = part_count > 1 and len(segment.pieces) > part_size
            if is_part_full or not self._fits(segment, len(pieces)):
                segment = self._new_segment()
                segments.append(segment)
            places.append((segment, len(segment.pieces)))
            segment.pieces.extend(pieces)
        return places

    def _new_segment(self) -> Segment:
        return Segment(pieces=[self._start], spans=[])

    def _fits(self, segment: Segment, more: int) -> bool:
        """Whether a row could hold the segment, `more` pieces, and the end piece."""
        return len(segment.pieces) + more < self.length

    def _typeset(self, words: Sequence[str]) -> list[list[int]]:
        """Each word's pieces, without the spaces that corpora put round punctuation.

        The encoder never saw such spaces.
        """
        word_pieces = []
        follows_opening = False
        in_quotes = False
        for word in words:
            if word == '"':
                in_quotes = not in_quotes
                opens = in_quotes
                closes = not in_quotes
            else:
                opens = word in _OPENING
                closes = _CLOSING.fullmatch(word) is not None
            spaced = not (follows_opening or closes)
            word_pieces.append(self._word_pieces(word, spaced))
            follows_opening = opens
        return word_pieces

    def _cut(self, word: str, spaced: bool) -> list[int]:
        """A word's pieces: at least one, and few enough for a row. `spaced` puts a space first."""
        text = _AS_TYPED.get(word, word).replace("_", " ")
        if spaced:
            text = " " + text
        pieces = self._tokenizer.encode(text[:_LONGEST_WORD], add_special_tokens=False).ids
        return pieces[: min(MAX_PIECES, self._room)] or [self._end]
