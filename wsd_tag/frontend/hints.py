"""What another tagger or a parser says of a text, and which readings agree with that."""

import enum
import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from wsd_tag.frontend.lexicon import POS, Readings
from wsd_tag.frontend.text import CAPITALS, LOWER, Tokens
from wsd_tag.indexing import joined_ranges

NO_PARTICLE = -1


class Role(enum.IntEnum):
    """Stored labels hold these numbers."""

    UNKNOWN = 0
    NONE = 1  # a function word or an auxiliary
    NOUN = 2
    VERB = 3
    ADJECTIVE = 4
    ADVERB = 5
    PARTICIPLE = 6  # WordNet has some as adjectives
    PERSON = 7  # part of a person's name
    PLACE = 8  # or of another name that WordNet is likely to have: a people, a language, a day
    NAME = 9  # any other, which may merely be spelled like an entry


class Hint(NamedTuple):
    start: int  # offsets in the text
    end: int
    role: int
    particle: int = NO_PARTICLE  # the offset of a verb's particle


_FITTING_POS = {
    Role.UNKNOWN: "nvar",
    Role.NOUN: "n",
    Role.VERB: "v",
    Role.ADJECTIVE: "a",
    Role.ADVERB: "r",
    Role.PARTICIPLE: "va",
    Role.PLACE: "na",
    Role.NAME: "na",
}
_FITS = np.array([[pos in _FITTING_POS.get(role, "") for pos in POS] for role in Role])
_ROLE_OF_TAG = {
    "NOUN": Role.NOUN,
    "VERB": Role.VERB,
    "ADJ": Role.ADJECTIVE,
    "ADV": Role.ADVERB,
    "PROPN": Role.NAME,
    **dict.fromkeys(("", "NUM", "X"), Role.UNKNOWN),
}
_ROLE_OF_ENTITY = {
    "PERSON": Role.PERSON,
    **dict.fromkeys(("GPE", "LOC", "NORP", "LANGUAGE", "DATE"), Role.PLACE),
}
_HALF_AUXILIARIES = frozenset(("used", "going", "have", "has", "had", "got"))  # before "to"


def spacy_hints(document: Iterable[Any]) -> Iterator[Hint]:
    """From the tags, the entities and the parse of a spaCy `Doc`, as far as it has them."""
    for token in document:
        particles = [child.idx for child in token.rights if child.dep_ == "prt"]
        yield Hint(token.idx, token.idx + len(token), _spacy_role(token), *particles[:1])


def _spacy_role(token: Any) -> Role:
    tag = token.pos_
    if tag == "PROPN":
        return _ROLE_OF_ENTITY.get(token.ent_type_, Role.NAME)
    if tag == "AUX" and token.tag_ != "MD":  # as in SemCor, "be" has senses unless it helps a verb
        if not token.dep_:
            return Role.UNKNOWN
        return Role.NONE if token.dep_ in ("aux", "auxpass") else Role.VERB
    if token.lower_ == "not":
        return Role.ADVERB
    if token.dep_ == "prt":
        return Role.UNKNOWN
    if token.lower_ in _HALF_AUXILIARIES and token.doc[token.i + 1 : token.i + 2].text == "to":
        return Role.UNKNOWN
    if tag == "VERB" and token.dep_ == "amod":
        return Role.PARTICIPLE
    return _ROLE_OF_TAG.get(tag, Role.NONE)


class TokenHints(NamedTuple):
    """Each array has an item for each token."""

    role: np.ndarray
    particle: np.ndarray  # a token, or `NO_PARTICLE`


def token_hints(tokens: Tokens, hints: Iterable[np.ndarray]) -> TokenHints:
    """`hints` has the `Hint`s of each text, as [hints, 4]. A token takes the one it starts in."""
    role = np.full(len(tokens), Role.UNKNOWN)
    particle = np.full(len(tokens), NO_PARTICLE)
    for owner, own_hints in enumerate(hints):
        starts, ends, roles, particles = own_hints.reshape(-1, len(Hint._fields)).T
        find = functools.partial(tokens.starting_from, owner)
        hint, token = joined_ranges(find(starts), find(ends))
        role[token] = roles[hint]
        particle[token] = np.where(particles < 0, NO_PARTICLE, find(particles))[hint]
    return TokenHints(role, particle)


class Agreement(NamedTuple):
    reading: np.ndarray  # whether each may be right
    no_reading: np.ndarray  # for each token, whether it may start none


def agreement(
    hints: TokenHints, tokens: Tokens, readings: Readings, pos: np.ndarray, cases: np.ndarray
) -> Agreement:
    """`pos` [readings] and `cases` [readings, cases] are those of the readings' entries.

    A tagger can't say whether several words are one entry, so either way agrees with it.
    """
    role = hints.role[readings.first]
    is_single = readings.first == readings.last
    fits = _FITS[role, pos]
    head_role = np.where(pos == POS.index("n"), hints.role[readings.last], role)
    may_be_multiword = (pos >= POS.index("a")) | _FITS[head_role, pos] | (head_role == Role.PERSON)
    may_be_right = np.where(is_single, fits, may_be_multiword)

    is_written_so = cases[np.arange(len(pos)), tokens.case[readings.first]]
    is_proper = cases[:, LOWER + 1 :].any(axis=1)
    is_acronym = is_single & (tokens.case[readings.first] == CAPITALS) & (role == Role.NAME)
    may_be_right &= (role < Role.PERSON) | np.where(is_acronym, is_written_so, is_proper)

    # A verb and its particle are one entry, if WordNet has that.
    is_phrasal = (readings.last == hints.particle[readings.first]) & (pos == POS.index("v"))
    has_phrasal = _any_at(readings.first[is_phrasal], len(tokens))
    is_longer = (readings.last > hints.particle[readings.first]) & ~readings.is_split
    may_be_right &= ~readings.is_split & (is_longer | ~has_phrasal[readings.first])
    may_be_right |= is_phrasal

    has_entry = has_phrasal | _any_at(readings.first[may_be_right & is_single], len(tokens))
    is_optional = np.isin(hints.role, (Role.UNKNOWN, Role.NAME)) & ~has_phrasal
    return Agreement(may_be_right, is_optional | ~has_entry)


def _any_at(places: np.ndarray, length: int) -> np.ndarray:
    return np.bincount(places, minlength=length) > 0
