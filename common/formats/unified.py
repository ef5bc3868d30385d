"""Writes the unified all-words XML of Raganato et al. `all_words` reads it."""

import itertools
from collections.abc import Iterable, Iterator

from lxml import etree

from common.formats.markup import Element
from wsd_tag.errors import WsdError
from wsd_tag.records import GuessedTarget, Sentence

_UNIVERSAL_TAGS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


def written(sentences: Iterable[Sentence]) -> Iterator[bytes]:
    """The XML file, in blocks. It holds no labels: those go in its key file."""
    yield b"""<?xml version="1.0" encoding="UTF-8"?>\n<corpus lang="en">\n"""
    for document, own in itertools.groupby(sentences, lambda sentence: sentence.document):
        try:
            yield from _text(document, own)
        except ValueError:
            raise WsdError(
                f"{document} has a character that XML can't hold; write JSON Lines instead"
            ) from None
    yield b"</corpus>\n"


def _text(document: str, sentences: Iterable[Sentence]) -> Iterator[bytes]:
    empty_text = etree.tostring(etree.Element("text", id=document), encoding="UTF-8")
    yield empty_text.removesuffix(b"/>") + b">\n"
    for number, sentence in enumerate(sentences):
        element = etree.Element("sentence", id=f"{document}.s{number:03}")
        _add_words(element, sentence)
        yield etree.tostring(element, encoding="UTF-8", pretty_print=True)
    yield b"</text>\n"


def _add_words(parent: Element, sentence: Sentence) -> None:
    targets = {target.position: target for target in sentence.targets}
    for position, (word, tag) in enumerate(zip(sentence.words, sentence.tags, strict=True)):
        target = targets.get(position)
        if target is None:
            # Other programs expect a lemma on every word, and a `Sentence` has only its targets'.
            element = etree.SubElement(parent, "wf", lemma=word.lower(), pos=tag)
        elif not target.pos:
            raise WsdError(
                f"{target.id} has no part of speech, which unified XML needs; write JSON Lines "
                "instead"
            )
        else:
            pos = _UNIVERSAL_TAGS[target.pos]
            element = etree.SubElement(
                parent, "instance", id=target.id, lemma=target.lemma, pos=pos
            )
            if isinstance(target, GuessedTarget):
                element.set("guessed", "true")
        element.text = word
