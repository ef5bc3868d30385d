"""Lists a text's readings, and settles those that spelling alone can settle."""

import dataclasses
from typing import NamedTuple

import numpy as np

from wsd_tag.frontend.lexicon import Lexicon, Readings
from wsd_tag.frontend.text import DASH, LOWER, TOUCHING, UNDERSCORE, Tokens
from wsd_tag.indexing import joined_ranges

_CLIPPED = ("ca", "wo", "sha", "ai")  # what the tokeniser leaves of can't, won't, shan't and ain't


class Listing(NamedTuple):
    tokens: Tokens
    readings: Readings
    is_certain: np.ndarray  # for each reading


def listing_of(tokens: Tokens, lexicon: Lexicon, split_verbs: bool) -> Listing:
    """A full stop inside an entry, as in Mt. Everest, ends no sentence in the listing's tokens."""
    stretches = np.cumsum(tokens.gap >= DASH)
    readings = lexicon.readings(tokens.spellings, tokens.spelling, stretches)
    readings = readings.only(_are_possible(readings, tokens))

    has_inner_stop = lexicon.has_inner_stop[readings.word]
    dotted = readings.only(has_inner_stop)
    _, inner_tokens = joined_ranges(dotted.first + 1, dotted.last + 1)
    if len(inner_tokens):
        tokens = _with_joined_sentences(tokens, inner_tokens, dotted.last)

    if split_verbs:
        readings = lexicon.with_split_verbs(
            readings, tokens.spellings, tokens.spelling, tokens.sentence
        )
    is_negation = tokens.is_one_of("n't")[readings.first]
    return Listing(tokens, readings, is_negation | lexicon.has_inner_stop[readings.word])


def _are_possible(readings: Readings, tokens: Tokens) -> np.ndarray:
    next_gap = np.roll(tokens.gap, -1)  # the last token gets the first one's, a blank line
    # snake_case is code, unless the whole of it is an entry, as take_place is.
    can_start = tokens.gap != UNDERSCORE
    can_end = next_gap != UNDERSCORE
    can_start &= ~tokens.is_one_of(".") | (next_gap == TOUCHING)  # .22, but not "won. 22 ran"
    precedes_negation = np.append(tokens.is_one_of("n't"), False)[1:]
    can_end &= ~(precedes_negation & tokens.is_one_of(*_CLIPPED))
    return can_start[readings.first] & can_end[readings.last]


def _with_joined_sentences(tokens: Tokens, inner: np.ndarray, last: np.ndarray) -> Tokens:
    """No sentence starts at an `inner` token, nor in small letters just after a `last` one."""
    starts_sentence = tokens.starts_sentence.copy()
    starts_sentence[inner] = False
    following = last[last + 1 < len(tokens)] + 1
    goes_on = (tokens.case[following] == LOWER) & (tokens.gap[following] < DASH)
    starts_sentence[following[goes_on]] = False
    return dataclasses.replace(tokens, starts_sentence=starts_sentence)
