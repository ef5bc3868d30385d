"""Writes the unified all-words XML of Raganato et al. `all_words` reads it."""

import io
import itertools
from collections.abc import Iterable

from lxml import etree

from common.formats.markup import Element
from wsd_tag.errors import WsdError
from wsd_tag.records import GuessedTarget, Sentence

_UNIVERSAL_TAGS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


def written(sentences: Iterable[Sentence]) -> bytes:
    """The content of the XML file. It holds no labels: those go in its key file."""
    content = io.BytesIO()
    with etree.xmlfile(content, encoding="UTF-8") as file:
        file.write_declaration()
        with file.element("corpus", lang="en"):
            file.write("\n")
            for document, own in itertools.groupby(sentences, lambda sentence: sentence.document):
                try:
                    file.write(_text(document, own), pretty_print=True)
                except ValueError:
                    raise WsdError(
                        f"{document} has a character that XML can't hold; write JSON Lines instead"
                    ) from None
    return content.getvalue() + b"\n"


def _text(document: str, sentences: Iterable[Sentence]) -> Element:
    text = etree.Element("text", id=document)
    for number, sentence in enumerate(sentences):
        _add_words(etree.SubElement(text, "sentence", id=f"{document}.s{number:03}"), sentence)
    return text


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
