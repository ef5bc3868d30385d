"""From the scores of a text's readings to the ones that are taken as its words.

Axes: L tokens, R readings, K readings that start at one token.
"""

import functools
from typing import NamedTuple

import numpy as np

from wsd_tag.frontend.hints import NO_PARTICLE
from wsd_tag.frontend.lexicon import Readings
from wsd_tag.frontend.network import ABSENT
from wsd_tag.frontend.rules import Listing
from wsd_tag.indexing import joined_ranges

_CERTAIN = 30.0  # log odds, for each token of a reading that a rule settles


class Found(NamedTuple):
    """Words in order, no two of which share a token. Each array has an item for each."""

    first: np.ndarray  # token
    last: np.ndarray
    particle: np.ndarray  # the token of a split verb's, or `NO_PARTICLE`
    entry: np.ndarray  # its number in the lexicon
    certainty: np.ndarray  # the probability that all of these are right

    def only(self, kept: np.ndarray) -> Found:
        return Found(*(field[kept] for field in self))

    def merged(self, others: Found) -> Found:
        """These words, and those of `others` that share no token with any of them."""
        _, own_tokens = joined_ranges(self.first, self.last + 1)
        taken = np.sort(own_tokens)
        is_clear = taken.searchsorted(others.first) == taken.searchsorted(others.last, "right")
        both = Found(*map(np.concatenate, zip(self, others.only(is_clear), strict=True)))
        return both.only(np.argsort(both.first))


class Choice:
    """`options` [L, K] counts readings from 1. `scores` [R] are log odds against starting none.

    `biases` [R] are added to those for choosing, and leave the certainties alone.
    """

    def __init__(
        self, listing: Listing, options: np.ndarray, scores: np.ndarray, biases: np.ndarray
    ) -> None:
        self.tokens, self.readings, is_certain = listing
        self._options = options
        lengths = self.readings.last - self.readings.first + 1
        self._scores = np.where(is_certain, np.maximum(scores, 0) + _CERTAIN * lengths, scores)
        self._biased_scores = self._scores + biases
        # A split verb's span is the verb alone.
        self._span_lasts = np.where(self.readings.is_split, self.readings.first, self.readings.last)

    def chosen(self) -> np.ndarray:
        """From the left, each free token's best reading, where its readings together beat none."""
        scores = self._biased_scores
        odds = np.exp(np.minimum(scores, 1))  # the cap prevents overflow, and changes no choice
        first = np.flatnonzero(np.bincount(self.readings.first, odds) > 1)
        options = self._options[first]
        best_options = np.where(options > 0, scores[options - 1], ABSENT).argmax(axis=1)
        best = options[np.arange(len(first)), best_options] - 1
        return best[_are_free(self.readings.only(best))]

    def found(self, chosen: np.ndarray | None = None) -> Found:
        """`chosen` are numbers of readings; by default, the best."""
        if chosen is None:
            chosen = self.chosen()
        first, last, entry, _, is_split = self.readings.only(chosen)
        return Found(
            first,
            self._span_lasts[chosen],
            np.where(is_split, last, NO_PARTICLE),
            entry,
            self._certainties[chosen],
        )

    def ranked_at(self, tokens: range) -> list[int]:
        """The readings whose span is just these tokens, the best first."""
        starting_here = [option - 1 for option in self._options[tokens.start].tolist() if option]
        fitting = [reading for reading in starting_here if self._span_lasts[reading] == tokens[-1]]
        return sorted(fitting, key=self._biased_scores.__getitem__, reverse=True)

    @functools.cached_property
    def _certainties(self) -> np.ndarray:
        """[R]: a reading's share among its token's, if no earlier reading takes that token."""
        first, last, _, _, is_split = self.readings
        odds = np.exp(np.minimum(self._scores, 700, dtype=np.float64))
        shares = odds / (1 + np.bincount(first, odds)[first])
        reading, later_token = joined_ranges(np.where(is_split, last, first + 1), last + 1)
        taken = np.bincount(later_token, shares[reading], minlength=len(self.tokens))
        return shares * (1 - np.minimum(taken, 1))[first]


def _are_free(readings: Readings) -> np.ndarray:
    """Of readings that start at different tokens, those that no earlier one takes a token from."""
    first, last = readings.first, readings.last
    is_free = np.ones(len(first), bool)
    for long in np.flatnonzero(last > first).tolist():
        if is_free[long]:
            inside = slice(long + 1, first.searchsorted(last[long], "right"))
            # The words between a verb and its particle stay, unless they reach the particle.
            is_free[inside] &= readings.is_split[long] & (last[inside] < last[long])
    return is_free
