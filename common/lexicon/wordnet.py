"""Compiles WordNet's database files into an `Inventory`."""

import collections
import re
from pathlib import Path

from wsd_tag.errors import WsdError, reading
from wsd_tag.inventory import Inventory, Synset, without_marker
from wsd_tag.records import key_pos

NAME = "WordNet 3.0"
LEXICOGRAPHER_FILES = 45  # its broad classes, such as noun.animal
_POS_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}  # as in data.noun and noun.exc
_EXAMPLE = re.compile(r'"([^"]*)"')
_FIRST_EXAMPLE = re.compile(r'[;:,]\s*(?:e\.g\.,? )?"')
_OFFSET_DIGITS = 8
_POINTER_FIELDS = 4

type _Address = tuple[str, str]  # of a synset: its part of speech, and its offset in that data file


def compile_wordnet(folder: Path) -> Inventory:
    """`folder` holds index.sense and the four data files of WordNet 3.0."""
    lines = _synset_lines(folder)
    numbers = {address: number for number, address in enumerate(lines)}
    with reading(folder, ValueError, LookupError):
        synsets = [_synset(line, numbers) for line in lines.values()]
        entries = _entries(folder, numbers)
    return Inventory.build(NAME, entries, synsets)


def irregular_forms(folder: Path) -> list[tuple[str, str, str]]:
    """WordNet's exception lists, as (form, base, part of speech)."""
    forms = []
    for pos, name in _POS_FILES.items():
        path = folder / f"{name}.exc"
        with reading(path):
            text = path.read_text(encoding="utf-8-sig")
        for line in text.splitlines():
            fields = line.split()  # a form, and then its bases
            forms += [(fields[0], base, pos) for base in fields[1:]]
    return forms


def _synset_lines(folder: Path) -> dict[_Address, str]:
    lines = {}
    for pos, name in _POS_FILES.items():
        path = folder / f"data.{name}"
        with reading(path):
            text = path.read_text(encoding="utf-8-sig")
        if "WordNet 3.0 Copyright" not in text[:4000]:
            raise WsdError(f"{path}: not WordNet 3.0, whose senses the corpora use")
        for line in text.splitlines():
            if line[:1].isdigit():  # the licence's lines start with spaces
                lines[pos, line[:_OFFSET_DIGITS]] = line
    return lines


def _entries(
    folder: Path, numbers: dict[_Address, int]
) -> dict[tuple[str, str], list[tuple[str, int]]]:
    """For each lemma and part of speech, its senses' keys and synset numbers, in rank order."""
    senses = collections.defaultdict(list)
    for line in (folder / "index.sense").read_text(encoding="utf-8-sig").splitlines():
        if line:
            key, offset, rank, _ = line.split()
            lemma = key.rpartition("%")[0]
            pos = key_pos(key)
            senses[lemma, pos].append((int(rank), key, numbers[pos, offset]))
    return {
        entry: [(key, synset) for _, key, synset in sorted(own)] for entry, own in senses.items()
    }


def _synset(line: str, numbers: dict[_Address, int]) -> Synset:
    """Reads a line of a data file.

    That holds an offset, a lexicographer file, a part of speech, a count of lemmas in hexadecimal,
    two fields for each lemma, a count of pointers, the pointers, and after a bar, the gloss.
    """
    head, _, gloss = line.partition("|")
    offset, lexicographer_file, pos, lemma_count, *fields = head.split()
    lemma_field_count = 2 * int(lemma_count, 16)
    lemmas = fields[:lemma_field_count:2]
    pointer_count, *pointer_fields = fields[lemma_field_count:]

    relations = []
    for start in range(0, _POINTER_FIELDS * int(pointer_count), _POINTER_FIELDS):
        symbol, other_offset, other_pos = pointer_fields[start : start + 3]
        if other_pos == "s":  # satellites are in the adjectives' file
            other_pos = "a"
        relations.append((symbol, numbers[other_pos, other_offset]))

    definition = _FIRST_EXAMPLE.split(gloss, maxsplit=1)[0]
    return Synset(
        definition=definition.strip("; "),
        examples=tuple(_EXAMPLE.findall(gloss, len(definition))),
        lemmas=tuple(map(without_marker, lemmas)),
        pos=pos,
        offset=int(offset),
        lexicographer_file=int(lexicographer_file),
        relations=tuple(dict.fromkeys(relations)),  # each only once
    )
