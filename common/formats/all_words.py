"""All-words XML: the unified form, and Senseval's and SemEval's own."""

import bisect
import itertools
import re
from pathlib import Path

from common.formats.content import Content, content_of, joined, pos_of, required
from common.formats.heads import Draft, draft_of
from common.formats.markup import Element
from wsd_tag.errors import WsdError
from wsd_tag.records import GuessedTarget, Sentence, Target

# The Penn Treebank's empty elements, such as *T*-1, which Senseval-3 and SemEval-2007 left in.
_TRACE = re.compile(r"\*(?:[A-Z?]+\*)?(?:-\d+)?")
_EMPTY_COMPLEMENTISER = "0"
_NUMBERED_ID = re.compile(r"(?P<sentence>.*\.s\d+)\.t(?P<token>\d{1,6})")
_STOPS = frozenset(".?!")
_CLOSERS = _STOPS | {"''", "”", ")", "-RRB-"}


def read_sentence(element: Element, document: str, path: Path) -> Draft:
    return _sentence(content_of(element), document, path)


def read_running_text(element: Element, document: str, path: Path) -> list[Draft]:
    """Reads a <text> whose sentences aren't marked."""
    words, tags, marks = _without_traces(content_of(element))
    drafts = []
    for start, end in itertools.pairwise([0, *_sentence_starts(words, marks), len(words)]):
        inside = {at - start: marks[at] for at in range(start, end) if at in marks}
        part = Content(words[start:end], tags[start:end], inside)
        drafts.append(_sentence(part, document, path))
    return drafts


def _sentence(content: Content, document: str, path: Path) -> Draft:
    words, tags, marks = content
    targets = [_target(mark, at, tags[at], path) for at, mark in marks.items() if mark.tag != "sat"]
    return draft_of(Sentence(document, tuple(words), tuple(tags), tuple(targets)), marks)


def _target(element: Element, position: int, tag: str, path: Path) -> Target:
    """An <instance> gives its lemma and part of speech; a <head> may leave them out."""
    id, lemma = required(element, "id", path), joined(element.get("lemma", ""))
    if not (lemma and tag) and element.tag == "instance":
        lemma, tag = required(element, "lemma", path), required(element, "pos", path)
    pos = pos_of(tag)
    if tag and not pos:
        raise WsdError(
            f"{path}: {id} has pos={tag}; expected NOUN, VERB, ADJ, ADV or a Penn Treebank "
            "tag for one of them"
        )
    target_class = GuessedTarget if element.get("guessed") == "true" else Target
    return target_class(id, position, lemma.lower(), pos)


def _without_traces(content: Content) -> Content:
    words, tags, marks = content
    traces = {at for at, word in enumerate(words) if _TRACE.fullmatch(word)}
    if all(words[at] == "*" for at in traces):  # plain asterisks, so not a treebank's text
        return content
    traces |= {at for at, word in enumerate(words) if word == _EMPTY_COMPLEMENTISER}
    kept = [at for at in range(len(words)) if at in marks or at not in traces]
    moved_marks = {new: marks[old] for new, old in enumerate(kept) if old in marks}
    return Content([words[at] for at in kept], [tags[at] for at in kept], moved_marks)


def _sentence_starts(words: list[str], marks: dict[int, Element]) -> list[int]:
    """Where all sentences but the first start: after a stop, unless the heads' ids disagree."""
    after_stops, stopped = [], False
    for at, word in enumerate(words):
        if stopped and word not in _CLOSERS:
            after_stops.append(at)
        stopped = word in _STOPS or (stopped and word in _CLOSERS)

    starts = set(after_stops)
    ids = [(at, _NUMBERED_ID.match(mark.get("id", ""))) for at, mark in marks.items()]
    numbered = [(at, id) for at, id in ids if id]
    for (before, earlier), (after, later) in itertools.pairwise(numbered):
        first, last = bisect.bisect(after_stops, before), bisect.bisect(after_stops, after)
        if earlier["sentence"] == later["sentence"]:
            starts.difference_update(after_stops[first:last])
        elif first == last:
            starts.add(max(before + 1, after - int(later["token"])))
    return sorted(starts)
