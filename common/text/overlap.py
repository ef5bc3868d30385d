"""Finds unlabelled sentences that repeat evaluation text, however either was tokenised."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from common.corpora.records import Sentence
from common.files import fingerprint
from common.text.tokens import tokenize

RUN = 10  # consecutive words


class OverlapFilter:
    """Drops a sentence that equals a protected one, or has a part in a shared run of `RUN` words.

    Case and punctuation are ignored. Runs cross sentence ends on both sides, so a sentence is
    caught even where the two texts were split or wrapped differently.
    """

    def __init__(self, protected: Iterable[Sentence]) -> None:
        sentences = [_words(tokenize(" ".join(sentence.words))) for sentence in protected]
        self.fingerprint = fingerprint(sentences)
        self._whole = set(map(tuple, sentences))
        self._runs = set(_runs(list(itertools.chain.from_iterable(sentences))))

    def clean(self, sentences: Sequence[list[str]]) -> list[list[str]]:
        """Filters consecutive tokenised sentences."""
        words = [_words(tokens) for tokens in sentences]
        shared = map(self._runs.__contains__, _runs(list(itertools.chain.from_iterable(words))))
        starts = list(itertools.compress(itertools.count(), shared))
        dirty = set()
        if starts:
            owners = [number for number, own in enumerate(words) for _ in own]
            dirty = {owner for start in starts for owner in owners[start : start + RUN]}
        return [
            tokens
            for number, tokens in enumerate(sentences)
            if number not in dirty and tuple(words[number]) not in self._whole
        ]


def _words(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[0].isalnum()]


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[i:] for i in range(RUN)), strict=False)
