"""Compiles WordNet's database files into an `Inventory`."""

import collections
import re
from pathlib import Path

from wsd_tag.errors import WsdError, reading
from wsd_tag.inventory import Inventory, Synset, Word, without_marker
from wsd_tag.records import key_pos

NAME = "WordNet 3.0"
_DATA_FILES = {"n": "data.noun", "v": "data.verb", "a": "data.adj", "r": "data.adv"}
_EXAMPLE = re.compile(r'"([^"]*)"')
_FIRST_EXAMPLE = re.compile(r'[;:,]\s*(?:e\.g\.,? )?"')


def compile_wordnet(folder: Path) -> Inventory:
    """`folder` holds index.sense and the four data files of WordNet 3.0."""
    entries: dict[tuple[str, str], str] = {}
    for pos, name in _DATA_FILES.items():
        with reading(folder / name):
            text = (folder / name).read_text(encoding="utf-8-sig")
        if "WordNet 3.0 Copyright" not in text[:4000]:
            raise WsdError(f"{folder / name}: not WordNet 3.0, whose senses the corpora use")
        entries |= {(pos, line[:8]): line for line in text.splitlines() if line[:1].isdigit()}
    numbers = {entry: number for number, entry in enumerate(entries)}

    ranked: dict[Word, list[tuple[int, str, int]]] = collections.defaultdict(list)
    with reading(folder, ValueError, LookupError):
        synsets = [_synset(line, numbers) for line in entries.values()]
        for line in filter(None, (folder / "index.sense").read_text("utf-8-sig").splitlines()):
            key, offset, rank, _ = line.split()
            pos = key_pos(key)
            ranked[key.rpartition("%")[0], pos].append((int(rank), key, numbers[pos, offset]))
    words = {word: [sense[1:] for sense in sorted(senses)] for word, senses in ranked.items()}
    return Inventory.build(NAME, words, synsets)


def irregular_forms(folder: Path) -> list[tuple[str, str, str]]:
    """WordNet's exception lists, as (form, base, part of speech)."""
    forms = []
    for pos, name in _DATA_FILES.items():
        path = folder / f"{name.partition('.')[2]}.exc"
        with reading(path):
            lines = [line.split() for line in path.read_text("utf-8-sig").splitlines()]
        forms += [(line[0], base, pos) for line in lines for base in line[1:]]
    return forms


def _synset(line: str, numbers: dict[tuple[str, str], int]) -> Synset:
    head, _, gloss = line.partition("|")
    fields = head.split()
    end = 4 + 2 * int(fields[3], 16)
    relations = [
        (fields[i], numbers[fields[i + 2].replace("s", "a"), fields[i + 1]])
        for i in range(end + 1, end + 1 + 4 * int(fields[end]), 4)
    ]
    definition = _FIRST_EXAMPLE.split(gloss, maxsplit=1)[0]
    return Synset(
        definition=definition.strip("; "),
        examples=tuple(_EXAMPLE.findall(gloss, len(definition))),
        lemmas=tuple(map(without_marker, fields[4:end:2])),
        pos=fields[2],
        offset=int(fields[0]),
        lexicographer_file=int(fields[1]),
        relations=tuple(dict.fromkeys(relations)),
    )
