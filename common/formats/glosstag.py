"""The merged XML of the Princeton Gloss Corpus (WNGT): WordNet's glosses, with their words' senses.

A word is a <wf>, or a <cf> if it is part of an expression. The first <cf> of an expression holds a
<glob> with its senses, and `coll` says which expressions a <cf> is in.
"""

from collections.abc import Iterator

from common.formats.content import joined
from common.formats.labels import word_of
from common.formats.markup import Element
from wsd_tag.records import Sentence, Target, key_pos


def read_synset(synset: Element) -> Iterator[Sentence]:
    """Its definition and each of its examples. The synset is their document."""
    document = synset.get("id", "")
    for number, part in enumerate(synset.iter("def", "ex")):
        sentence = _sentence(part, document, number)
        if sentence.words:
            yield sentence


def _sentence(part: Element, document: str, number: int) -> Sentence:
    words: list[str] = []
    tags: list[str] = []
    targets: list[Target] = []
    expression = None  # the labelled one, if any, that the word before is in
    for element in part.iter("wf", "cf"):
        text = joined("".join(element.itertext()))
        if not text:
            continue
        expressions = element.get("coll", "").split(",")
        senses, own_expression = _senses(element)
        if expression in expressions and not senses:
            words[-1] += f"_{text}"  # adjacent words become one, as in the unified form
            continue
        expression = own_expression
        if senses:
            id = f"{document}.s{number:03}.t{len(targets):03}"
            targets.append(Target(id, len(words), *word_of(senses[0]), senses))
        words.append(text)
        tags.append(element.get("pos", ""))
    if words[-1:] == [";"]:  # which only separates the parts of a gloss
        del words[-1], tags[-1]
    return Sentence(document, tuple(words), tuple(tags), tuple(targets))


def _senses(word: Element) -> tuple[tuple[str, ...], str | None]:
    """The keys of the first entry that the word is labelled as, and that entry's `coll` if any."""
    labels = [label for label in word.iter("id") if key_pos(label.get("sk", ""))]
    if not labels:  # or just the key purposefully_ignored%0:00:00::
        return (), None
    keys = [label.get("sk").lower() for label in labels]
    own_keys = [key for key in keys if word_of(key) == word_of(keys[0])]
    return tuple(dict.fromkeys(own_keys)), labels[0].get("coll")
