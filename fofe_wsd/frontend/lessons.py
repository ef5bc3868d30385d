"""The front end's training sentences, as raw text with what is known about their words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from common.lexicon.tags import universal_tag
from wsd_tag.frontend.hints import NO_PARTICLE, Role
from wsd_tag.frontend.masks import NOTHING
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, Target, fully_labelled

NO_ENTRY = -1
# SemCor labels a name with one of these lemmas.
_ROLE_OF_NAME = {"person": Role.PERSON, "group": Role.NAME, "location": Role.PLACE}
_ROLE_OF_TAG = {"NOUN": Role.NOUN, "ADJ": Role.ADJECTIVE, "ADV": Role.ADVERB, "NUM": Role.UNKNOWN}
_AUXILIARY = re.compile(
    r"(be|been|being|am|is|are|was|were|ha(ve|ving|s|d)|do|does|did|'\w+|used|going|got)\b"
)
_NEGATION = re.compile(r"( ?)n'(?=t\b)")


class Lesson(NamedTuple):
    """One sentence. Where a word is in both arrays, `words` counts."""

    document: str
    text: str
    words: np.ndarray  # [words, 3]: start, end, and the entry that people gave it or `NO_ENTRY`
    hints: np.ndarray  # [words, the fields of `Hint`]

    def casual(self) -> Lesson:
        """As it might be typed in a chat: in small letters, and with "dont" for "don't"."""
        text = _NEGATION.sub(lambda match: f"{NOTHING * len(match[1])}n{NOTHING}", self.text)
        return self._replace(text=text.lower()) if len(text.lower()) == len(text) else self


def corpus_lessons(sentences: Sequence[Sentence], inventory: Inventory, tags: bool) -> list[Lesson]:
    """With `tags`, a content word without a sense gets a hint from its part-of-speech tag.

    Without, it has no entry, and so the documents that label only verbs are left out.
    """
    usable = sentences if tags else fully_labelled(sentences)
    return [_lesson(sentence, inventory, tags) for sentence in usable]


def _lesson(sentence: Sentence, inventory: Inventory, tags: bool) -> Lesson:
    targets = {target.position: target for target in sentence.targets}
    words, hints = [], []
    start = 0
    for position, (word, tag) in enumerate(zip(sentence.words, sentence.tags, strict=True)):
        end = start + len(word)
        target = targets.get(position)
        if target and not _is_name(word, target):
            words.append((start, end, inventory.word_number(target.lemma, target.pos)))
        elif target:
            hints.append((start, end, _ROLE_OF_NAME[target.lemma], NO_PARTICLE))
        elif tags and (role := _role(word, tag)) != Role.NONE:
            hints.append((start, end, role, NO_PARTICLE))
        else:
            words.append((start, end, NO_ENTRY))
        start = end + 1
    text = " ".join(sentence.words).replace("_", " ")
    return Lesson(sentence.document, text, np.array(words, np.int32), np.array(hints, np.int32))


def _is_name(word: str, target: Target) -> bool:
    return target.lemma in _ROLE_OF_NAME and not word.lower().startswith(target.lemma)


def _role(word: str, tag: str) -> Role:
    if tag.startswith("NNP"):
        return Role.NAME
    if tag.startswith("VB"):
        return Role.NONE if _AUXILIARY.match(word.lower().replace("_", " ")) else Role.UNKNOWN
    role = Role.NONE if tag == "WRB" else _ROLE_OF_TAG.get(universal_tag(tag), Role.NONE)
    has_several_tokens = "_" in word or "-" in word
    return Role.UNKNOWN if has_several_tokens and role != Role.NONE else role
