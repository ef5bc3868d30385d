"""A batch of texts as tokens, with what the tokeniser drops: the gaps, and the letter case."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np

from wsd_tag.frontend.lexicon import distinct
from wsd_tag.tokens import Located, locate, split_sentences

# What stands before a token. No entry reaches across the last two.
TOUCHING, SPACE, HYPHEN, UNDERSCORE, DASH, BLANK_LINE = range(6)
LOWER, CAPITALISED, CAPITALS = CASES = range(3)  # bank, Bank or iPhone, BANK or PhD
_BETWEEN_TEXTS = "\n\n"


@dataclasses.dataclass(frozen=True)
class Tokens:
    """Every array has an item for each token of the texts, which lie end to end."""

    texts: Sequence[str]
    spellings: list[str]  # each distinct token once
    spelling: np.ndarray  # a place in `spellings`
    owner: np.ndarray  # a place in `texts`
    starts: np.ndarray  # offsets in that text
    ends: np.ndarray
    gap: np.ndarray
    case: np.ndarray
    has_small_letter: np.ndarray
    starts_sentence: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        whole = _BETWEEN_TEXTS.join(texts)
        located = locate(whole)
        text_starts = np.cumsum([0, *(len(text) + len(_BETWEEN_TEXTS) for text in texts)])
        owner = text_starts.searchsorted(located.starts, "right") - 1
        gaps, gap_numbers = distinct(located.gaps)
        gap = np.array([_kind_of_gap(own) for own in gaps], np.int8)[gap_numbers]
        gap[:1] = BLANK_LINE
        return cls(
            texts,
            *distinct(located.tokens),
            owner,
            located.starts - text_starts[owner],
            located.ends - text_starts[owner],
            gap,
            *_cases(whole, located),
            _sentence_starts(located.tokens, gap),
        )

    def __len__(self) -> int:
        return len(self.spelling)

    @functools.cached_property
    def sentence(self) -> np.ndarray:
        """Numbered through all the texts."""
        return self.starts_sentence.cumsum() - 1

    @functools.cached_property
    def sentence_bounds(self) -> np.ndarray:
        """Each sentence's first token, and then the number of tokens."""
        return np.append(np.flatnonzero(self.starts_sentence), len(self))

    @functools.cached_property
    def is_cased(self) -> np.ndarray:
        """Whether the token's sentence has both capitals and small letters."""
        has_capital = self.sentence_sums(self.case != LOWER) > 0
        return has_capital & (self.sentence_sums(self.has_small_letter) > 0)

    def sentence_sums(self, values: np.ndarray) -> np.ndarray:
        """For each token, the sum of `values` over its sentence."""
        return np.bincount(self.sentence, values)[self.sentence]

    def is_one_of(self, *spellings: str) -> np.ndarray:
        is_listed = np.fromiter(map(set(spellings).__contains__, self.spellings), bool)
        return is_listed[self.spelling]

    def starting_from(self, owner: int, offsets: np.ndarray) -> np.ndarray:
        """For each offset in the text `owner`, the first token that starts there or later."""
        low, high = self.owner.searchsorted([owner, owner + 1])
        return low + self.starts[low:high].searchsorted(offsets)

    def touched(self, owner: int, start: int, end: int) -> range:
        """The tokens that share a character with a span of the text `owner`."""
        low, high = self.owner.searchsorted([owner, owner + 1]).tolist()
        first = low + int(self.ends[low:high].searchsorted(start, "right"))
        return range(first, low + int(self.starts[low:high].searchsorted(end, "left")))

    def sentences(self) -> list[list[str]]:
        """The tokens of each."""
        tokens = [self.spellings[number] for number in self.spelling.tolist()]
        bounds = itertools.pairwise(self.sentence_bounds.tolist())
        return [tokens[start:end] for start, end in bounds]


def _kind_of_gap(gap: str) -> int:
    line_ends = len(f" {gap} ".splitlines()) - 1  # the spaces keep a line on each side
    if line_ends >= 2:
        return BLANK_LINE
    if "-" in gap:  # after a space or a line's end, it is a dash or a bullet
        return HYPHEN if gap == "-" or (gap[0] == "-" and line_ends) else DASH
    return {"": TOUCHING, "_": UNDERSCORE}.get(gap, SPACE)


def _cases(text: str, located: Located) -> tuple[np.ndarray, np.ndarray]:
    """Each token's case, and whether it has a small letter."""
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1")

    def counts(is_counted: np.ndarray) -> np.ndarray:
        running = np.cumulative_sum(is_counted, dtype=np.int32, include_initial=True)
        return running[located.ends] - running[located.starts]

    capitals = counts(np.strings.isupper(characters))
    small_letters = counts(np.strings.islower(characters))
    is_mostly_capitals = (capitals > 1) & (capitals > small_letters)
    case = np.where(is_mostly_capitals, CAPITALS, np.where(capitals, CAPITALISED, LOWER))
    return case, small_letters > 0


def _sentence_starts(tokens: list[str], gap: np.ndarray) -> np.ndarray:
    """A sentence also ends at a blank line."""
    paragraph_bounds = [*np.flatnonzero(gap == BLANK_LINE).tolist(), len(tokens)]
    lengths = [0]
    for start, end in itertools.pairwise(paragraph_bounds):
        lengths += map(len, split_sentences(tokens[start:end]))
    is_start = np.zeros(len(tokens), bool)
    is_start[np.cumsum(lengths)[:-1]] = True
    return is_start
