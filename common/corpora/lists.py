"""Several corpora in one role: their names, their ids, their weights and their provenance."""

import itertools
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from common.files import fingerprint
from common.formats.content import joined
from wsd_tag.records import Sentence


def as_names(value: str | Sequence[str]) -> tuple[str, ...]:
    """What a corpus flag lists. A path with commas in it is put together again."""
    if isinstance(value, str):
        return (value,)
    for comma in (",", ", "):
        if os.path.exists(os.path.expanduser(comma.join(value))):
            return (comma.join(value),)
    return tuple(value)


def short_names(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """What tables and ids call the corpora. They are distinct, and none is among `taken`.

    >>> short_names(["news/test.xml", "mail/test.xml", "ALL"])
    ['test.xml', 'test.xml-2', 'ALL']
    """
    used = set(taken)
    chosen = []
    for name in names:
        plain = joined(Path(name).name)
        options = itertools.chain([plain], (f"{plain}-{number}" for number in itertools.count(2)))
        chosen.append(next(option for option in options if option not in used))
        used.add(chosen[-1])
    return chosen


def marked(sentences: Sequence[Sentence], prefix: str) -> list[Sentence]:
    """Puts `prefix` before every id and document, so that none clashes with another corpus's."""
    renamed = []
    for sentence in sentences:
        targets = tuple(target._replace(id=f"{prefix}.{target.id}") for target in sentence.targets)
        renamed.append(sentence._replace(document=f"{prefix}.{sentence.document}", targets=targets))
    return renamed


def weighted(sentences: list[Sentence], weight: float) -> list[Sentence]:
    """The corpus `weight` times over. A fraction of it is evenly spaced sentences."""
    fraction, copies = math.modf(weight)
    part = [
        sentence
        for number, sentence in enumerate(sentences)
        if math.ceil((number + 1) * fraction) > math.ceil(number * fraction)
    ]
    return sentences * int(copies) + part


def joint_provenance(provenances: Sequence[dict[str, str]]) -> dict[str, str]:
    if len(provenances) == 1:
        return provenances[0]
    return {
        "source": "; ".join(provenance["source"] for provenance in provenances),
        "fingerprint": fingerprint([provenance["fingerprint"] for provenance in provenances]),
    }
