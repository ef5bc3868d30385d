"""SemCor's XML, in which each word carries its own senses."""

from common.formats.content import joined
from common.formats.markup import Element
from wsd_tag.records import Sentence, Target, key_pos

ROOT = "contextfile"


def read_sentence(element: Element, document: str, number: int) -> Sentence:
    """`element` is the `number`th <s> of its document."""
    id_start = f"{joined(document)}.s{number:03}.t"
    words = (element.text or "").split()
    tags = [""] * len(words)
    targets: list[Target] = []
    for word in element:
        if (lexsn := word.get("lexsn")) and (lemma := joined(word.get("lemma", "")).lower()):
            senses = tuple([f"{lemma}%{part.strip()}" for part in lexsn.lower().split(";")])
            id = f"{id_start}{len(targets):03}"
            targets.append(Target(id, len(words), lemma, key_pos(senses[0]), senses))
        text = word.text or ""
        words.append(text if text.isalnum() else joined(text))
        tags.append(word.get("pos", ""))
        if (tail := word.tail) and not tail.isspace():
            words += tail.split()
            tags += [""] * len(tail.split())
    return Sentence(document, tuple(words), tuple(tags), tuple(targets))
