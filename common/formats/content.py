"""The words inside an XML element, whether they are elements themselves or bare text."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from common.formats.markup import Element
from wsd_tag.errors import WsdError

_MARK_TAGS = frozenset(("instance", "head", "sat"))
_WORD_TAGS = _MARK_TAGS | {"wf", "punc"}
# WordNet's letters, the universal tags, and those of the Penn Treebank, TreeTagger and SemEval.
_POS_TAGS = {
    "n": "n noun propn nn nns nnp nnps np nps ne",
    "v": "v verb aux md",
    "a": "a j s adj adjective jj jjr jjs",
    "r": "r adv adverb rb rbr rbs wrb rp",
}
_POS = {tag: pos for pos, tags in _POS_TAGS.items() for tag in tags.split()}
_VERB_TAG = re.compile("v[bhv][dgnpz]?")


class Content(NamedTuple):
    words: list[str]
    tags: list[str]
    marks: dict[int, Element]  # each <instance>, <head> and <sat>, by its word's position


def joined(text: str) -> str:
    return "_".join(text.split())


@functools.lru_cache
def pos_of(tag: str) -> str:
    """WordNet's part of speech for a corpus's tag, or "" if it has none."""
    tag = tag.strip().lower()
    return _POS.get(tag) or ("v" if _VERB_TAG.fullmatch(tag) else "")


def required(element: Element, name: str, path: Path) -> str:
    value = joined(element.get(name, ""))
    if not value:
        which = element.get("id") or (element.text or "").strip()
        raise WsdError(f"{path}: <{element.tag}> {which!r} has no {name} attribute")
    return value


def content_of(element: Element) -> Content:
    """A word's element is one word, even with spaces in it. Bare text is split at white space."""
    content = Content([], [], {})
    _extend(content, element)
    return content


def _extend(content: Content, parent: Element) -> None:
    words, tags, marks = content
    if bare := parent.text:
        _add_bare_text(content, bare)
    for child in parent:
        name, text, tag = child.tag, child.text or "", child.get("pos", "")
        if len(child) or name not in _WORD_TAGS:
            if not _is_word(child):
                _extend(content, child)
                _add_bare_text(content, child.tail or "")
                continue
            text = " ".join(child.itertext())
            tag = next((word.get("pos", "") for word in child.iter("wf")), tag)
        if name in _MARK_TAGS:
            marks[len(words)] = child
        words.append(text if text.isalnum() else joined(text))
        tags.append(tag)
        if bare := child.tail:
            _add_bare_text(content, bare)


def _is_word(element: Element) -> bool:
    if not len(element):
        return element.tag in _WORD_TAGS or "pos" in element.attrib
    holds_marks = next(element.iterdescendants(*_MARK_TAGS), None) is not None
    return element.tag in _WORD_TAGS and not holds_marks


def _add_bare_text(content: Content, text: str) -> None:
    words = text.split()
    content.words.extend(words)
    content.tags.extend([""] * len(words))
