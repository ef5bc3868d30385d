"""Finds unlabelled sentences that repeat evaluation text, however either was typed or tokenised."""

import collections
import functools
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from common.files import fingerprint
from wsd_tag.records import Sentence
from wsd_tag.tokens import locate, split_sentences, tokenize

RUN = 10  # consecutive words
_KEY = RUN  # the letters by which a run is looked up; every run has this many
_COMMONPLACE = 3  # words; sentences up to this long, such as "He said.", recur by chance
_BLANK_LETTERS = dict.fromkeys(map(ord, "\u115f\u1160"))  # invisible, yet letters to Unicode


class _Index(NamedTuple):
    sentences: set[tuple[str, ...]]  # as plain words
    spellings: set[str]  # each sentence's letters
    runs: dict[str, set[str]]  # each run's letters, by the first `_KEY` of them


class OverlapFilter:
    """Drops a sentence that equals a protected one, or has a part in a shared run of `RUN` words.

    Only plain letters and digits are compared, without the breaks between words, as an accent or
    an invisible character may have cut a word in two. Runs cross sentence ends on both sides, so a
    sentence is caught even where the two texts were split or wrapped differently.
    """

    version = 2  # a run records it, and a cache of filtered text is named by it

    def __init__(self, protected: Iterable[Sentence]) -> None:
        self.protected = list(protected)
        self._texts = [" ".join(sentence.words) for sentence in self.protected]
        self._words = [_words(tokenize(text)) for text in self._texts]
        self.fingerprint = fingerprint(self._words)  # of what is protected, in any version

    def clean(self, sentences: Sequence[list[str]]) -> list[list[str]]:
        """Filters consecutive tokenised sentences."""
        repeated = self._repeated(sentences)
        return [tokens for number, tokens in enumerate(sentences) if number not in repeated]

    def leaks(self, sentences: Sequence[list[str]]) -> list[list[str]]:
        """Those that `clean` would drop, but for the ones so short that any text has them."""
        repeated = (sentences[number] for number in sorted(self._repeated(sentences)))
        return [tokens for tokens in repeated if len(_words(tokens)) > _COMMONPLACE]

    def _repeated(self, sentences: Sequence[list[str]]) -> set[int]:
        repeated = {number for number, own in enumerate(sentences) if self._is_protected(own)}
        return repeated | self._in_shared_runs(sentences)

    def _is_protected(self, tokens: list[str]) -> bool:
        index, text = self._index, " ".join(tokens)
        if not text.isascii():  # full-width stops may have left several sentences joined
            parts = [tokens, *filter(_words, split_sentences(_plain_tokens(text)))]
            return any("".join(map(_letters, part)) in index.spellings for part in parts)
        if len(words := _words(tokens)) <= _COMMONPLACE:  # too few letters to go by
            return tuple(words) in index.sentences
        return "".join(map(_letters, tokens)) in index.spellings

    def _in_shared_runs(self, sentences: Sequence[list[str]]) -> set[int]:
        runs = self._index.runs
        spelt = [[*filter(None, map(_letters, tokens))] for tokens in sentences]
        pieces = list(itertools.chain.from_iterable(spelt))
        text, edges = "".join(pieces), [0, *itertools.accumulate(map(len, pieces))]
        spans = [
            (start, start + len(run))
            for start in edges
            for run in runs.get(text[start : start + _KEY], ())
            if text.startswith(run, start)
        ]
        if not spans:
            return set()
        owners = [number for number, own in enumerate(spelt) for _ in own]
        piece_at = {edge: number for number, edge in enumerate(edges)}
        whole_pieces = [(piece_at[start], piece_at[end]) for start, end in spans if end in piece_at]
        return {owner for start, end in whole_pieces for owner in owners[start:end]}

    @functools.cached_property
    def _index(self) -> _Index:
        sentences = [*map(_plain_tokens, self._texts)]
        spelt = [*map(_spelt_words, sentences)]
        runs = collections.defaultdict(set)
        for run in map("".join, _runs(list(itertools.chain.from_iterable(spelt)))):
            runs[run[:_KEY]].add(run)
        words = {tuple(_words(tokens)) for tokens in sentences}
        return _Index(words, set(map("".join, spelt)), dict(runs))


class LiteralFilter(OverlapFilter):
    """Compares tokens as they are. A format 1 run needs it to get the text that it began on."""

    version = 1

    def _repeated(self, sentences: Sequence[list[str]]) -> set[int]:
        wholes, runs = self._literal_index
        words = [_words(tokens) for tokens in sentences]
        owners = [number for number, own in enumerate(words) for _ in own]
        repeated = {number for number, own in enumerate(words) if tuple(own) in wholes}
        for start, run in enumerate(_runs(list(itertools.chain.from_iterable(words)))):
            if run in runs:
                repeated.update(owners[start : start + RUN])
        return repeated

    @functools.cached_property
    def _literal_index(self) -> tuple[set[tuple[str, ...]], set[tuple[str, ...]]]:
        everything = list(itertools.chain.from_iterable(self._words))
        return set(map(tuple, self._words)), set(_runs(everything))


def _plain_tokens(text: str) -> list[str]:
    """Tokens without accents, ligatures, full-width forms and invisible characters."""
    return locate(unicodedata.normalize("NFKD", text).translate(_BLANK_LETTERS)).tokens


@functools.lru_cache(1 << 18)
def _letters(token: str) -> str:
    """Its plain letters and digits.

    >>> _letters("ﬁancée's")
    'fiancees'
    """
    plain = token if token.isascii() else "".join(_plain_tokens(token))
    return "".join(filter(str.isalnum, plain))


def _spelt_words(tokens: list[str]) -> list[str]:
    """The letters of each word, with those of a clitic such as 's added to the word before."""
    words: list[str] = []
    for token in tokens:
        if token[0].isalnum():
            words.append(_letters(token))
        elif words:
            words[-1] += _letters(token)
    return words


def _words(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[0].isalnum()]


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[i:] for i in range(RUN)), strict=False)
