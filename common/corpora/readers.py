"""Readers for SemCor's XML, the unified all-words XML and Senseval's lexical-sample XML."""

import collections
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from common.corpora.keys import normal_label, read_keys
from common.corpora.records import Sentence, Target, key_pos, targets_of
from common.errors import WsdError, reading
from common.files import files_under

XML_SUFFIXES = (".xml", ".pos")
_POS = {
    "noun": "n",
    "verb": "v",
    "adj": "a",
    "adv": "r",
    "n": "n",
    "v": "v",
    "a": "a",
    "j": "a",
    "s": "a",
    "r": "r",
}
_LEXELT = re.compile(r"(.+)[-.]([nvajr])", re.IGNORECASE)


def corpus_files(path: Path) -> list[Path]:
    """The file `path`, or the XML files (.xml, .pos) at any depth in the folder `path`."""
    if not path.is_dir():
        return [path]
    return [file for file in files_under(path) if file.suffix.lower() in XML_SUFFIXES]


def key_file(corpus: Path) -> Path:
    """Where the labels of the all-words file NAME.data.xml, or NAME.xml, are."""
    return corpus.with_name(re.sub(r"(?i)\.data$", "", corpus.stem) + ".gold.key.txt")


def read_corpus(path: Path) -> list[Sentence]:
    """Reads a file or a folder in any of the three formats, with whatever labels it has."""
    sentences = [sentence for file in corpus_files(path) for sentence in _read_file(file)]
    ids = collections.Counter(target.id for target in targets_of(sentences))
    if not ids:
        raise WsdError(f"{path}: holds no instances in SemCor, all-words or lexical-sample XML")
    [(id, count)] = ids.most_common(1)
    if count > 1:
        raise WsdError(f"{path}: the instance id {id} occurs {count} times")
    return sentences


def is_semcor(path: Path) -> bool:
    return _root_tag(corpus_files(path)[0]) == "contextfile"


def _root_tag(path: Path) -> str:
    """Reads as far as the root element, and refuses entity declarations on the way."""

    def refuse(name: str, *_: object) -> None:
        raise WsdError(f"{path}: declares the XML entity {name}; entities are not allowed")

    tags: list[str] = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda tag, _: tags.append(tag)
    with reading(path, expat.ExpatError, LookupError, ValueError), path.open("rb") as file:
        while not tags:
            block = file.read(4096)
            parser.Parse(block, not block)
    return tags[0]


def _read_file(path: Path) -> list[Sentence]:
    semcor = _root_tag(path) == "contextfile"
    sentences: list[Sentence] = []
    document, lexelt, number = path.stem, None, 0
    with reading(path, ElementTree.ParseError), path.open("rb") as file:
        for event, element in ElementTree.iterparse(file, ("start", "end")):
            tag = element.tag
            if event == "start":
                if tag == "lexelt":
                    lexelt = element
                elif tag == "text" or (semcor and tag == "context"):
                    document = element.get("id") or element.get("filename") or path.stem
                    number = 0
                continue
            if semcor and tag == "s":
                sentences.append(_semcor_sentence(element, document, number))
            elif lexelt is not None and tag == "instance":
                sentences.append(_lexical_sample(element, lexelt, path))
            elif lexelt is None and tag == "sentence":
                sentences.append(_all_words_sentence(element, document, path))
            else:
                continue
            number += 1
            element.clear()
    if not semcor and key_file(path).exists():
        return _with_keys(sentences, key_file(path), path)
    return sentences


def _joined(text: str) -> str:
    return "_".join(text.split())


def _required(element: Element, name: str, path: Path) -> str:
    value = _joined(element.get(name, ""))
    if not value:
        which = element.get("id") or (element.text or "").strip()
        raise WsdError(f"{path}: <{element.tag}> {which!r} has no {name} attribute")
    return value


def _semcor_sentence(element: Element, document: str, number: int) -> Sentence:
    targets: list[Target] = []
    for position, word in enumerate(element):
        lemma, lexsn = _joined(word.get("lemma", "")).lower(), word.get("lexsn")
        if lemma and lexsn:
            senses = tuple(f"{lemma}%{part.strip().lower()}" for part in lexsn.split(";"))
            id = f"{_joined(document)}.s{number:03}.t{len(targets):03}"
            targets.append(Target(id, position, lemma, key_pos(senses[0]), senses))
    words = tuple(_joined(word.text or "") for word in element)
    return Sentence(document, words, tuple(w.get("pos", "") for w in element), tuple(targets))


def _all_words_sentence(element: Element, document: str, path: Path) -> Sentence:
    targets = []
    for position, word in enumerate(element):
        if word.tag == "instance":
            id, lemma, pos = (_required(word, name, path) for name in ("id", "lemma", "pos"))
            if pos.lower() not in _POS:
                raise WsdError(f"{path}: {id} has pos={pos}; expected NOUN, VERB, ADJ or ADV")
            targets.append(Target(id, position, lemma.lower(), _POS[pos.lower()]))
    words = tuple(_joined(word.text or "") for word in element)
    return Sentence(document, words, tuple(w.get("pos", "") for w in element), tuple(targets))


def _lexical_sample(instance: Element, lexelt: Element, path: Path) -> Sentence:
    id, item = _required(instance, "id", path), _required(lexelt, "item", path).lower()
    match = _LEXELT.fullmatch(item)
    lemma, pos = match.groups() if match else (item, lexelt.get("pos", "").lower())
    context = instance.find("context")
    tokens = [] if context is None else list(_context_tokens(context))
    heads = [position for position, (_, _, head) in enumerate(tokens) if head]
    if not heads:
        raise WsdError(f"{path}: instance {id} has no <head> in a <context>")
    labels = (_required(answer, "senseid", path) for answer in instance.iter("answer"))
    target = Target(id, heads[0], lemma, _POS.get(pos, ""), tuple(map(normal_label, labels)))
    words, tags, _ = zip(*tokens, strict=True)
    return Sentence(id, words, tags, (target,))


def _context_tokens(context: Element) -> Iterator[tuple[str, str, bool]]:
    """Yields (word, tag, is the head) from plain text, <wf> elements or a mix."""
    pending: list[Element | str] = [context]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield from ((word, "", False) for word in item.split())
        elif item.tag in ("head", "wf"):
            tag = next((word.get("pos", "") for word in item.iter("wf")), "")
            yield _joined(" ".join(item.itertext())), tag, item.tag == "head"
        else:
            for child in reversed(item):
                pending += [child.tail or "", child]
            pending.append(item.text or "")


def _with_keys(sentences: list[Sentence], path: Path, corpus: Path) -> list[Sentence]:
    keys = read_keys(path)
    ids = {target.id for target in targets_of(sentences)}
    for odd, fault in (
        (keys.keys() - ids, f"ids are not in {corpus.name}"),
        (ids - keys.keys(), f"instances of {corpus.name} have no key"),
    ):
        if odd:
            raise WsdError(f"{path}: {len(odd)} {fault}, such as {min(odd)}")
    return [
        s._replace(targets=tuple(t._replace(senses=tuple(keys[t.id])) for t in s.targets))
        for s in sentences
    ]
