"""Completes what Senseval's own files leave open: a head's satellites, lemma and part of speech.

A satellite is another word of the head's expression, as "down" is in "turned it down". Only the
text decides here, and never a label.
"""

import bisect
import collections
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from common.formats.markup import Element
from wsd_tag.records import GuessedTarget, Sentence, Target

_REACH = 10  # words of context on each side of an expression
_REFLEXIVE = re.compile(r"\b(?:my|your|him|her|it|our|them)sel(?:f|ves)\b", re.IGNORECASE)
_POSSESSIVE = re.compile(r"\b(?:my|your|his|her|its|our|their)\b", re.IGNORECASE)
_NAMED_EXPRESSION = re.compile(r"([^.]+_[^.]+)\.\d+:\d+")  # as in the id call_for.018:0


class _Guess(NamedTuple):
    """A way to read a target, to be looked for in WordNet."""

    spelling: str
    positions: list[int]  # of its words in the sentence
    lemma: str = ""  # "" allows any
    pos: str = ""


class Draft(NamedTuple):
    """A sentence as its file has it, and the ways to read those targets that are still open."""

    sentence: Sentence
    guesses: dict[Target, list[_Guess]]


def draft_of(sentence: Sentence, marks: dict[int, Element]) -> Draft:
    """`marks` are the sentence's <instance>, <head> and <sat> elements, by position."""
    satellites = _satellites(marks) if len(marks) > len(sentence.targets) else {}
    guesses = {
        target: _guesses(sentence, target, satellites.get(target.position, []), marks)
        for target in sentence.targets
        if target.position in satellites or not _is_named(target, marks[target.position])
    }
    return Draft(sentence, guesses)


def completed(drafts: Sequence[Draft]) -> list[Sentence]:
    """Each open target becomes the first of its guesses that is an entry of WordNet."""
    if not any(draft.guesses for draft in drafts):
        return [draft.sentence for draft in drafts]
    from common.formats.entries import Question, likeliest_entries

    questions = (
        Question(*_context(sentence, target, guess), guess.spelling, guess.lemma, guess.pos)
        for sentence, guesses in drafts
        for target, options in guesses.items()
        for guess in options
    )
    entries = likeliest_entries(questions)
    return [_completed(draft, entries) if draft.guesses else draft.sentence for draft in drafts]


def _completed(draft: Draft, entries: Iterator[tuple[str, str] | None]) -> Sentence:
    """Takes one of `entries` for each guess."""
    sentence, guesses = draft
    expressions, guessed = {}, {}
    for target, options in guesses.items():
        found = [(guess, entry) for guess in options if (entry := next(entries))]
        if found:
            guess, (lemma, pos) = found[0]
            expressions[target.position] = guess.positions
        else:
            lemma, pos = target.lemma or sentence.words[target.position].lower(), target.pos
        guessed[target] = GuessedTarget(*target)._replace(lemma=lemma, pos=pos)
    targets = tuple(guessed.get(target, target) for target in sentence.targets)
    return _with_expressions_joined(sentence._replace(targets=targets), expressions)


def _is_named(target: Target, mark: Element) -> bool:
    """A lexical sample's heads have no ids, and its word may do without a part of speech."""
    return bool(target.lemma and (target.pos or mark.get("id") is None))


def _satellites(marks: dict[int, Element]) -> dict[int, list[int]]:
    """The positions of each head's satellites, by the head's position.

    The published files have mistyped ids. So a satellite that no head names goes to the nearest
    head that misses one, or failing that, to the nearest head.
    """
    ids = {at: mark.get("id", "") for at, mark in marks.items() if mark.tag == "sat"}
    wanted = {at: mark.get("sats", "").split() for at, mark in marks.items() if at not in ids}
    owners = {id: head for head, named in wanted.items() for id in named}
    present = set(ids.values())
    adopters = [head for head, named in wanted.items() if not present.issuperset(named)]
    adopters = adopters or list(wanted)
    satellites = collections.defaultdict(list)
    for at, id in ids.items():
        if id in owners:
            satellites[owners[id]].append(at)
        elif adopters:
            following = bisect.bisect(adopters, at)
            neighbours = adopters[max(following - 1, 0) : following + 1]
            satellites[min(neighbours, key=lambda head: abs(head - at))].append(at)
    return satellites


def _guesses(
    sentence: Sentence, target: Target, satellites: list[int], marks: dict[int, Element]
) -> list[_Guess]:
    """The ways to read `target`, best first."""
    head = target.position
    guesses = []
    if satellites:
        positions = sorted([head, *satellites])
        written = " ".join(sentence.words[at] for at in positions)
        impersonal = _POSSESSIVE.sub("one's", _REFLEXIVE.sub("oneself", written))
        spellings = [written, impersonal]
        if "_" in target.lemma:
            guesses.append(_Guess(target.lemma, positions, target.lemma, target.pos))
        if named := _NAMED_EXPRESSION.fullmatch(marks[satellites[0]].get("id", "")):
            spellings.append(named[1])
        for pos in dict.fromkeys((target.pos, "")):  # "free will" is a noun in the item free.a
            guesses += [
                _Guess(spelling, positions, pos=pos) for spelling in dict.fromkeys(spellings)
            ]
    if not _is_named(target, marks[head]):
        guesses += plain_guesses(sentence, target)
    return guesses


def plain_guesses(sentence: Sentence, target: Target) -> list[_Guess]:
    """The ways to read a target that has no satellites."""
    word = target.lemma or sentence.words[target.position]
    spellings = dict.fromkeys((word, word.replace("-", "")))
    return [_Guess(spelling, [target.position], target.lemma, target.pos) for spelling in spellings]


def _context(sentence: Sentence, target: Target, guess: _Guess) -> tuple[str, str]:
    """The text before and after the target's expression."""
    words, head = sentence.words, target.position
    before = range(max(head - _REACH, 0), head)
    after = range(head + 1, min(head + 1 + _REACH, len(words)))
    left, right = (
        " ".join(words[at] for at in side if at not in guess.positions) for side in (before, after)
    )
    return left, right


def _with_expressions_joined(sentence: Sentence, expressions: dict[int, list[int]]) -> Sentence:
    """An expression's adjacent words become one word, as in the unified form."""
    continued: set[int] = set()  # positions that are joined to the one before
    for head, positions in expressions.items():
        own = set(positions)
        first = last = head
        while first - 1 in own:
            first -= 1
        while last + 1 in own:
            last += 1
        continued.update(range(first + 1, last + 1))
    starts = [at for at in range(len(sentence.words)) if at not in continued]
    ends = [*starts[1:], len(sentence.words)]
    words = tuple("_".join(sentence.words[a:b]) for a, b in zip(starts, ends, strict=False))
    tags = [sentence.tags[at] for at in starts]
    targets = []
    for target in sentence.targets:
        position = bisect.bisect(starts, target.position) - 1
        tags[position] = sentence.tags[target.position]
        targets.append(target._replace(position=position))
    return Sentence(sentence.document, words, tuple(tags), tuple(targets))
