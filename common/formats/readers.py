"""Reads a corpus: finds its files, tells their formats apart, and adds the labels beside them."""

import collections
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common.files import files_under
from common.formats import all_words, glosstag, json_lines, lexical_sample, markup, semcor, ufsac
from common.formats.collector import collector_paused
from common.formats.content import joined
from common.formats.heads import Draft, completed
from common.formats.instance_ids import Name, matched
from common.formats.key_lines import KeyLines
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import Sentence, Target, UnreadableLabels, targets_of

XML_SUFFIXES = (".xml", ".pos")
CORPUS_SUFFIXES = (*XML_SUFFIXES, json_lines.SUFFIX)
_CONTAINERS = (semcor.ROOT, "context", "text", "document", "lexelt", "synset")
_STRUCTURE = (*_CONTAINERS, "instance", "sentence", "s")
_COMPRESSED = re.compile(r"\.(?:xml|pos|jsonl)\.(?:gz|xz|bz2|zip|zst)$", re.IGNORECASE)
_OTHER_SUFFIXES = (".json", ".ndjson", ".csv", ".tsv", ".conllu", ".parquet", ".xlsx")
_BACKUP = re.compile(r"(?:~|\.bak|\.orig)$", re.IGNORECASE)
_CORPUS_START = re.compile(rb"\W*?(?:<[?!][^>]*>\s*)*<(?:corpus|lexelt|contextfile|wordnet)\b")


class _Filed(NamedTuple):
    item: str  # the <lexelt> or <text> that the sentence is in, or ""
    sentence: Sentence


def corpus_files(path: Path) -> list[Path]:
    """The file `path`, or the files with `CORPUS_SUFFIXES` at any depth in the folder `path`."""
    if not path.is_dir():
        return [path]
    return [file for file in files_under(path) if file.suffix.lower() in CORPUS_SUFFIXES]


def is_json_lines(file: Path) -> bool:
    return file.suffix.lower() == json_lines.SUFFIX


def key_file(corpus: Path) -> Path:
    """Where the labels of the file NAME.data.xml, or NAME.xml, are."""
    return corpus.with_name(re.sub(r"(?i)\.data$", "", corpus.stem) + ".gold.key.txt")


def is_semcor(path: Path) -> bool:
    """Whether all of the corpus's files are in SemCor's format."""
    return {_root_tag(file) for file in corpus_files(path)} == {semcor.ROOT}


@collector_paused()
def read_corpus(path: Path) -> list[Sentence]:
    """Reads a file or a folder in any format, with whatever labels it has.

    Labels may be missing, so whoever needs them calls `require_labels`.
    """
    if path.is_dir():
        _refuse_passed_over(path)
    filed = [entry for file in corpus_files(path) for entry in _read_file(file)]
    if not filed:
        raise WsdError(f"{path}: holds no instances, as no file in it ends in .xml, .pos or .jsonl")
    sentences = [sentence for _, sentence in filed]
    if _repeated_id(sentences):
        sentences = [_with_full_ids(entry) for entry in filed]
        if repeated := _repeated_id(sentences):
            raise WsdError("{}: the instance id {} occurs {} times".format(path, *repeated))
    return sentences


def _root_tag(path: Path) -> str:
    if is_json_lines(path):
        return ""
    with reading(path), path.open("rb") as file:
        prolog, _ = markup.read_prolog(file, path)
    return prolog.root


def _refuse_passed_over(folder: Path) -> None:
    """A corpus under another name would be left out of the folder without a word."""
    for path in files_under(folder):
        if path.suffix.lower() in CORPUS_SUFFIXES or _BACKUP.search(path.name):
            continue
        if _COMPRESSED.search(path.name):
            if not path.with_suffix("").exists():
                raise WsdError(f"{path}: is compressed; unpack it, or move it out of the folder")
            continue
        with reading(path), path.open("rb") as file:
            if _CORPUS_START.match(file.read(1024)):
                raise WsdError(f"{path}: end its name in .xml, or move it out of the folder")


def _repeated_id(sentences: list[Sentence]) -> tuple[str, int] | None:
    ids = [target.id for target in targets_of(sentences)]
    return collections.Counter(ids).most_common(1)[0] if len(set(ids)) < len(ids) else None


def _with_full_ids(entry: _Filed) -> Sentence:
    item, sentence = entry
    targets = tuple(t._replace(id=Name(item, t.id).full) for t in sentence.targets)
    if [sentence.document] == [target.id for target in sentence.targets]:  # a lexical sample
        sentence = sentence._replace(document=targets[0].id)
    return sentence._replace(targets=targets)


def _read_file(path: Path) -> list[_Filed]:
    if not is_json_lines(path):
        return _read_xml(path)
    sentences = completed([_shared(draft) for draft in json_lines.read_drafts(path)])
    if not targets_of(sentences):
        raise WsdError(f'{path}: holds no instances, as no line has a "span"')
    return [_Filed(joined(path.stem), sentence) for sentence in sentences]


def _read_xml(path: Path) -> list[_Filed]:
    if path.suffix.lower() in _OTHER_SUFFIXES:
        raise WsdError(
            f"{path}: not a format that we read; a corpus is XML, or JSON Lines named *.jsonl"
        )
    drafts = [(item, _shared(draft)) for item, draft in _drafts(path)]
    sentences = completed([draft for _, draft in drafts])
    filed = [_Filed(item, sentence) for (item, _), sentence in zip(drafts, sentences, strict=True)]
    if not any(sentence.targets for _, sentence in filed):
        raise WsdError(
            f"{path}: holds no instances in SemCor, UFSAC, WNGT, all-words or lexical-sample XML, "
            "which mark them with lexsn=, wn30_key=, sk=, <instance> or <head>"
        )
    if key_file(path).exists() and not is_semcor(path):
        return _with_keys(filed, path)
    return filed


def _shared(draft: Draft) -> Draft:
    """Keeps one copy of each word and tag. A large corpus then takes a fifth of the memory."""
    document, words, tags, targets = draft.sentence
    words, tags = tuple(map(sys.intern, words)), tuple(map(sys.intern, tags))
    return Draft(Sentence(document, words, tags, targets), draft.guesses)


def _drafts(path: Path) -> Iterator[tuple[str, Draft]]:
    """Each sentence of the file, after its item."""
    in_semcor, lexelt = False, None
    document, item, number = path.stem, "", 0
    unnamed_documents = itertools.count()
    for event, element in markup.elements(path, _STRUCTURE):
        tag = element.tag
        if tag == "instance" and lexelt is None and event != "done":
            continue  # read with its sentence
        if event == "done":
            _refuse_unread_instances(element, path)
        elif tag == semcor.ROOT:
            in_semcor = event == "start"
        elif tag == "lexelt":
            lexelt = element if event == "start" else None
        elif lexelt is not None:
            if event == "end" and tag == "instance":
                draft = lexical_sample.read_instance(element, lexelt, path)
                yield joined(lexelt.get("item")), draft
                element.clear()
        elif event == "start":
            if tag == "text" or (in_semcor and tag == "context"):
                document = element.get("id") or element.get("filename") or path.stem
                item, number = joined(element.get("id", "")), 0
            elif tag == "document":  # UFSAC's
                document = element.get("id") or f"{path.stem}.d{next(unnamed_documents):03}"
                item, number = joined(document), 0
        elif tag == "synset":
            for sentence in glosstag.read_synset(element):
                yield "", Draft(sentence, {})
            element.clear()
        elif in_semcor:
            if tag == "s":
                yield "", Draft(semcor.read_sentence(element, document, number), {})
                number += 1
                element.clear()
        elif tag == "sentence" and ufsac.is_sentence(element):
            yield item, Draft(ufsac.read_sentence(element, document, number), {})
            number += 1
            element.clear()
        elif tag == "sentence" or (tag == "s" and _is_whole_sentence(element)):
            yield item, all_words.read_sentence(element, document, path)
            element.clear(keep_tail=True)
        elif tag == "text":
            if _first_instance(element) is not None:
                for draft in all_words.read_running_text(element, document, path):
                    yield item, draft
            element.clear()


def _is_whole_sentence(element: markup.Element) -> bool:
    """An <s> may also be an empty marker, or a part of a <sentence>."""
    return bool(len(element) or element.text) and element.getparent().tag != "sentence"


def _first_instance(element: markup.Element) -> markup.Element | None:
    marked = element.iterdescendants("instance", "head")
    return next((mark for mark in marked if mark.tag == "instance" or mark.get("id")), None)


def _refuse_unread_instances(root: markup.Element, path: Path) -> None:
    """What has been read has also been cleared of its attributes."""
    for element in root.iter("instance", "head"):
        if id := element.get("id"):
            raise WsdError(
                f"{path}, line {element.sourceline}: <{element.tag}> {id!r} is in no <text>, "
                "<sentence> or <lexelt>"
            )


def _with_keys(filed: list[_Filed], corpus: Path) -> list[_Filed]:
    """The key file's labels replace any in the corpus. Its faults wait until labels are needed."""
    names = [Name(item, target.id) for item, sentence in filed for target in sentence.targets]
    labels: Iterator[tuple[str, ...] | None]
    try:
        labels = map(_labels_beside(corpus, names).get, names)
    except WsdError as error:
        unreadable = UnreadableLabels()
        unreadable.fault = str(error)
        labels = itertools.repeat(unreadable)
    labelled = []
    for item, (document, words, tags, targets) in filed:
        targets = tuple(map(_labelled, targets, labels, strict=False))
        labelled.append(_Filed(item, Sentence(document, words, tags, targets)))
    return labelled


def _labelled(target: Target, senses: tuple[str, ...] | None) -> Target:
    return target if senses is None else type(target)(*target[:-1], senses)


def _labels_beside(corpus: Path, names: list[Name]) -> dict[Name, tuple[str, ...]]:
    lines = KeyLines(key_file(corpus))
    lines.settle_columns({name.id for name in names})
    instances = lines.instances()
    owners = matched(instances, names, lines.path)
    if strangers := [name.id for name in instances if name not in owners]:
        raise WsdError(
            f"{lines.path}: {len(strangers)} ids are not in {corpus.name}, such as {min(strangers)}"
        )
    return {owner: tuple(instances[name]) for name, owner in owners.items()}
