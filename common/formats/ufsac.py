"""The XML of UFSAC (Vial, Lecouteux and Schwab), in which a word's attributes hold everything."""

from common.formats.content import joined
from common.formats.labels import word_of
from common.formats.markup import Element
from wsd_tag.records import Sentence, Target


def is_sentence(element: Element) -> bool:
    return len(element) > 0 and "surface_form" in element[0].attrib


def read_sentence(element: Element, document: str, number: int) -> Sentence:
    """`element` is the `number`th <sentence> of its document.

    As in SemCor, a word's first sense key gives its lemma and part of speech.
    """
    words: list[str] = []
    tags = []
    targets: list[Target] = []
    for word in element.iterchildren("word"):
        if keys := word.get("wn30_key", "").lower().replace(";", " ").split():
            lemma, pos = word_of(keys[0])
            senses = tuple(key for key in keys if word_of(key) == (lemma, pos))
            id = joined(word.get("id", "")) or f"{joined(document)}.s{number:03}.t{len(targets):03}"
            targets.append(Target(id, len(words), lemma, pos, senses))
        words.append(joined(word.get("surface_form", "")))
        tags.append(word.get("pos", ""))
    return Sentence(document, tuple(words), tuple(tags), tuple(targets))
