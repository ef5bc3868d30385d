"""Cuts tokens into a transformer's pieces, and a text into segments that it can read at once."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from wsd_tag.glosses.portable import Text
from wsd_tag.indexing import ceil_div, joined_ranges

_MOST_PIECES = 6  # of one token; a row has room for at least these
_LONGEST_TOKEN = 64  # characters; the tokeniser is given no more
_CACHED_TOKENS = 1 << 17


def compiled_tokenizer(content: np.ndarray) -> Any:
    """`content` is the bytes of a tokenizer.json. The result neither pads nor truncates."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(content.tobytes().decode())
    tokenizer.padding = None
    tokenizer.truncation = None
    return tokenizer.compile()


class Pieces(NamedTuple):
    """A text's, end to end, without any that start or end a segment."""

    ids: np.ndarray
    token_bounds: np.ndarray  # each token's first piece, and then the number of pieces
    segment_bounds: np.ndarray  # likewise for the segments


class Cutter:
    """A segment has at most `length` pieces, with its `start` and `end` pieces."""

    def __init__(self, tokenizer: np.ndarray, length: int) -> None:
        self._room = length - 2
        self._tokenizer = compiled_tokenizer(tokenizer)
        self.start, self.end = self._tokenizer.encode("").ids
        self._token_pieces = functools.lru_cache(_CACHED_TOKENS)(self._cut_token)

    def cut(self, text: Text) -> Pieces:
        by_spelling = [self._token_pieces(own[:_LONGEST_TOKEN]) for own in text.spellings]
        bounds = np.cumsum([0, *map(len, by_spelling)])
        _, places = joined_ranges(bounds[text.tokens], bounds[text.tokens + 1])
        ids = np.fromiter(itertools.chain.from_iterable(by_spelling), np.int32)[places]
        token_bounds = np.cumulative_sum(np.diff(bounds)[text.tokens], include_initial=True)
        segment_starts = self._segment_starts(text, token_bounds)
        return Pieces(ids, token_bounds, np.array([*segment_starts, len(ids)]))

    def _segment_starts(self, text: Text, token_bounds: np.ndarray) -> list[int]:
        """A segment takes as many of a document's consecutive sentences as fit."""
        starts: list[int] = []
        last_document = None
        sentences = itertools.pairwise(token_bounds[text.sentence_bounds].tolist())
        for (start, stop), document in zip(sentences, text.documents.tolist(), strict=True):
            if document != last_document or stop - starts[-1] > self._room:
                starts.append(start)
            last_document = document
            while stop - starts[-1] > self._room:  # a long sentence, in parts of about one size
                left = stop - starts[-1]
                size = max(ceil_div(left, ceil_div(left, self._room)), _MOST_PIECES)
                token = token_bounds.searchsorted(starts[-1] + size, "right") - 1
                starts.append(int(token_bounds[token]))
        return starts

    def _cut_token(self, token: str) -> list[int]:
        """At least one piece. Some tokenisers mark a word's start by the space before it."""
        typed = " " + token.encode(errors="replace").decode()  # they refuse a lone surrogate
        pieces = self._tokenizer.encode(typed, add_special_tokens=False).ids
        return pieces[:_MOST_PIECES] or [self.end]
