"""Finds the words of raw text, each with its lemma and part of speech.

A reading is a run of tokens taken as one of WordNet's entries. The lexicon lists them all, rules
settle some, and the network scores the rest.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays
from wsd_tag.compact import load_compact
from wsd_tag.frontend.choice import Choice
from wsd_tag.frontend.features import Featurizer
from wsd_tag.frontend.hints import TokenHints, agreement
from wsd_tag.frontend.lexicon import Readings
from wsd_tag.frontend.network import reading_scores
from wsd_tag.frontend.rules import Listing
from wsd_tag.frontend.sentences import sentences_of
from wsd_tag.records import Sentence
from wsd_tag.shipped import FRONT_END

UNCALIBRATED = np.array([1.0, 0.0])
_LEAST_DOUBT = 1e-6
_DISAGREEMENT = 3.0  # the log odds that a choice loses by going against a hint


class Leanings(NamedTuple):
    """Settings that act only outside training. The first three are log odds."""

    eagerness: float  # for any reading but a familiar one
    multiword_bias: float
    particle_bias: float = 0  # for a split verb
    style: float = 0  # as `Featurizer` takes it

    def biases(self, readings: Readings, is_familiar: np.ndarray) -> np.ndarray:
        multiword_biases = np.where(readings.last > readings.first, self.multiword_bias, 0)
        own_biases = np.where(readings.is_split, self.particle_bias, multiword_biases)
        return np.where(is_familiar, 0, self.eagerness) + own_biases


class FrontEnd:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.featurize = Featurizer(arrays)
        self.lexicon = self.featurize.lexicon
        self.listing = self.featurize.listing

    def choice(
        self, listing: Listing, hints: TokenHints | None = None, states: np.ndarray | None = None
    ) -> Choice:
        """`states` is as `Featurizer` takes it."""
        leanings = Leanings(*self.arrays["biases"].tolist())
        style = np.full(len(listing.tokens.texts), leanings.style)
        batch = self.featurize(listing, self.arrays["counts"], style, states)
        scores = reading_scores(numpy_ops, self.arrays, _pruned(batch), numpy_ops.no_dropout)
        if hints is not None:
            scores += _DISAGREEMENT * self._support(listing, hints)
        return Choice(
            listing, batch["options"], scores, leanings.biases(listing.readings, batch["familiar"])
        )

    def confidences(self, certainties: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """That each word is right altogether, from its `Found.certainty` and its sense's chance."""
        return calibrated(certainties, self.arrays.get("calibration", UNCALIBRATED)) * probabilities

    def sentences(self, texts: Sequence[str]) -> list[Sentence]:
        """With a target for each word. A sentence's document is the number of its text."""
        choice = self.choice(self.listing(texts))
        return sentences_of(choice.tokens, choice.found(), self.lexicon.words)

    def _support(self, listing: Listing, hints: TokenHints) -> np.ndarray:
        """For each reading, 1 if the hints allow it and not its absence, and -1 if the reverse."""
        tokens, readings, _ = listing
        pos, cases = self.lexicon.pos[readings.word], self.featurize.cases[readings.word]
        allowed = agreement(hints, tokens, readings, pos, cases)
        return allowed.reading.astype(np.float32) - allowed.no_reading[readings.first]


def calibrated(certainties: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """`calibration` is a slope and an intercept for the log odds."""
    slope, intercept = calibration
    clipped = np.clip(certainties, _LEAST_DOUBT, 1 - _LEAST_DOUBT)
    log_odds = slope * np.log(clipped / (1 - clipped)) + intercept
    return 1 / (1 + np.exp(-log_odds))


def _pruned(batch: Arrays) -> Arrays:
    """Without the windows of the tokens at which no reading starts or ends."""
    is_needed = np.zeros(len(batch["around"]), bool)
    is_needed[batch["first"]] = is_needed[batch["last"]] = True
    places = is_needed.cumsum() - 1
    ends = {name: places[batch[name]] for name in ("first", "last")}
    return batch | ends | {"around": batch["around"][is_needed]}


@functools.cache
def load_front_end(path: Path) -> FrontEnd:
    return FrontEnd(load_compact(path, path))


def shipped() -> FrontEnd:
    """The one that needs no model."""
    return load_front_end(FRONT_END)
