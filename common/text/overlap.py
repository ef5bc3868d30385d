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

type Tokens = list[str]  # of one sentence

RUN = 10  # consecutive words
_KEY = RUN  # the letters by which a run is looked up; every run has this many
_COMMONPLACE = 3  # words; sentences up to this long, such as "He said.", recur by chance
_MOST_HELD = 4096  # sentences that wait for the next block; only text without letters needs more
_BLANK_LETTERS = dict.fromkeys(map(ord, "\u115f\u1160"))  # invisible, yet letters to Unicode


class Cleaned(NamedTuple):
    kept: list[Tokens]
    dropped: int  # sentences


class _Index(NamedTuple):
    sentences: set[tuple[str, ...]]  # as plain words
    spellings: set[str]  # each sentence's letters
    runs: dict[str, set[str]]  # each run's letters, by the first `_KEY` of them
    longest_run: int  # in letters


class OverlapFilter:
    """Drops a sentence that equals a protected one, or has a part in a shared run of `RUN` words.

    Only plain letters and digits are compared, without the breaks between words, as an accent or
    an invisible character may have cut a word in two. Runs cross sentence ends on both sides, so a
    sentence is caught even where the two texts were split or wrapped differently.
    """

    version = 2  # a run folder records it, and a cache of filtered text is named by it

    def __init__(self, protected: Iterable[Sentence]) -> None:
        self.protected = list(protected)
        self._texts = [" ".join(sentence.words) for sentence in self.protected]
        self._words = [_words(tokenize(text)) for text in self._texts]
        self.fingerprint = fingerprint(self._words)  # of what is protected, in any version

    def clean(self, sentences: Sequence[Tokens]) -> list[Tokens]:
        """Filters consecutive sentences."""
        return _without(sentences, self._repeated(sentences)).kept

    def clean_blocks(self, blocks: Iterable[Sequence[Tokens]]) -> Iterator[Cleaned]:
        """Filters a text that comes in blocks, as `clean` would filter the whole of it.

        A run may go on in the next block, so a block's last sentences wait for that one.
        """
        held: list[Tokens] = []
        held_repeated: set[int] = set()
        for block in blocks:
            sentences = [*held, *block]
            repeated = held_repeated | self._repeated(sentences)
            settled = self._count_settled(sentences)
            yield _without(sentences[:settled], repeated)
            held = sentences[settled:]
            held_repeated = {number - settled for number in repeated if number >= settled}
        yield _without(held, held_repeated)

    def leaks(self, sentences: Sequence[Tokens]) -> list[Tokens]:
        """Those that `clean` would drop, but for the ones so short that any text has them."""
        repeated = [sentences[number] for number in sorted(self._repeated(sentences))]
        return [tokens for tokens in repeated if len(_words(tokens)) > _COMMONPLACE]

    def _count_settled(self, sentences: Sequence[Tokens]) -> int:
        """How many of the first `sentences` are too far from the end for a run to reach past it."""
        settled = len(sentences)
        fewest = max(0, len(sentences) - _MOST_HELD)
        letters_after = 0
        while settled > fewest and letters_after < self._index.longest_run:
            settled -= 1
            letters_after += len(_spelling(sentences[settled]))
        return settled

    def _repeated(self, sentences: Sequence[Tokens]) -> set[int]:
        """The numbers of the sentences to drop."""
        whole = {number for number, tokens in enumerate(sentences) if self._is_protected(tokens)}
        return whole | self._in_shared_runs(sentences)

    def _is_protected(self, tokens: Tokens) -> bool:
        text = " ".join(tokens)
        if not text.isascii():  # full-width stops may have left several sentences joined
            parts = [part for part in split_sentences(_plain_tokens(text)) if _words(part)]
            return any(_spelling(part) in self._index.spellings for part in [tokens, *parts])
        words = _words(tokens)
        if len(words) <= _COMMONPLACE:  # too few letters to go by
            return tuple(words) in self._index.sentences
        return _spelling(tokens) in self._index.spellings

    def _in_shared_runs(self, sentences: Sequence[Tokens]) -> set[int]:
        # A piece is the letters of a token that has some.
        pieces_by_sentence = [list(filter(None, map(_letters, tokens))) for tokens in sentences]
        pieces = _joined(pieces_by_sentence)
        piece_edges = list(itertools.accumulate(map(len, pieces), initial=0))
        spans = self._run_spans("".join(pieces), piece_edges)
        if not spans:
            return set()

        owners = _owners(pieces_by_sentence)
        piece_at = {edge: number for number, edge in enumerate(piece_edges)}
        repeated: set[int] = set()
        for start, end in spans:
            if end in piece_at:  # or else the run ends inside a word
                repeated.update(owners[piece_at[start] : piece_at[end]])
        return repeated

    def _run_spans(self, letters: str, starts: Sequence[int]) -> list[tuple[int, int]]:
        """The start and end of each protected run that `letters` has at one of `starts`."""
        runs = self._index.runs
        spans = []
        for start in starts:
            for run in runs.get(letters[start : start + _KEY], ()):
                if letters.startswith(run, start):
                    spans.append((start, start + len(run)))
        return spans

    @functools.cached_property
    def _index(self) -> _Index:
        sentences = [_plain_tokens(text) for text in self._texts]
        spelt_sentences = [_spelt_words(tokens) for tokens in sentences]
        spelt_runs = ["".join(words) for words in _runs(_joined(spelt_sentences))]
        runs_by_key = collections.defaultdict(set)
        for run in spelt_runs:
            runs_by_key[run[:_KEY]].add(run)
        return _Index(
            sentences={tuple(_words(tokens)) for tokens in sentences},
            spellings={"".join(words) for words in spelt_sentences},
            runs=dict(runs_by_key),
            longest_run=max(map(len, spelt_runs), default=0),
        )


class LiteralFilter(OverlapFilter):
    """Compares tokens as they are, and each block of text apart from the others.

    A run folder in format 1 needs it to get the text that it began on.
    """

    version = 1

    def _count_settled(self, sentences: Sequence[Tokens]) -> int:
        return len(sentences)

    def _repeated(self, sentences: Sequence[Tokens]) -> set[int]:
        words_by_sentence = [_words(tokens) for tokens in sentences]
        repeated = set()
        for number, words in enumerate(words_by_sentence):
            if tuple(words) in self._literal_sentences:
                repeated.add(number)
        owners = _owners(words_by_sentence)
        for start, run in enumerate(_runs(_joined(words_by_sentence))):
            if run in self._literal_runs:
                repeated.update(owners[start : start + RUN])
        return repeated

    @functools.cached_property
    def _literal_sentences(self) -> set[tuple[str, ...]]:
        return set(map(tuple, self._words))

    @functools.cached_property
    def _literal_runs(self) -> set[tuple[str, ...]]:
        return set(_runs(_joined(self._words)))


def _without(sentences: Sequence[Tokens], numbers: set[int]) -> Cleaned:
    kept = [tokens for number, tokens in enumerate(sentences) if number not in numbers]
    return Cleaned(kept, len(sentences) - len(kept))


def _plain_tokens(text: str) -> Tokens:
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


def _spelling(tokens: Tokens) -> str:
    return "".join(map(_letters, tokens))


def _spelt_words(tokens: Tokens) -> list[str]:
    """The letters of each word, with those of a clitic such as 's added to the word before."""
    words: list[str] = []
    for token in tokens:
        if token[0].isalnum():
            words.append(_letters(token))
        elif words:
            words[-1] += _letters(token)
    return words


def _words(tokens: Tokens) -> list[str]:
    return [token for token in tokens if token[0].isalnum()]


def _joined(sentences: Iterable[list[str]]) -> list[str]:
    return list(itertools.chain.from_iterable(sentences))


def _owners(sentences: Iterable[list[str]]) -> list[int]:
    """For each item of `_joined(sentences)`, the number of its sentence."""
    return [number for number, items in enumerate(sentences) for _ in items]


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    """Every stretch of `RUN` consecutive words."""
    shifted = [words[start:] for start in range(RUN)]
    return zip(*shifted, strict=False)
