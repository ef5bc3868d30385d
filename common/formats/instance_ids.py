"""Senseval names an instance by an item, which is its word or its document, and an id."""

import collections
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from wsd_tag.errors import WsdError

_LEXELT = re.compile(r"(.+)[-.]([nvajr])")


class Name(NamedTuple):
    item: str  # "" where a file gives none
    id: str

    @property
    def full(self) -> str:
        """One id that tells it from another item's, such as bank.n.1."""
        return ".".join(filter(None, (*split_item(self.item), self.id)))


def split_item(item: str) -> tuple[str, str]:
    """The lemma and part of speech of an item such as bank.n or line-n; the second may be ""."""
    match = _LEXELT.fullmatch(item.lower())
    return (match[1], match[2].replace("j", "a")) if match else (item.lower(), "")


def distinct_ids(names: Collection[Name]) -> list[str]:
    """Each name's own id, or if any id repeats between items, each one's full id."""
    ids = [name.id for name in names]
    return ids if len(set(ids)) == len(ids) else [name.full for name in names]


def matched(names: Collection[Name], known: Collection[Name], source: object) -> dict[Name, Name]:
    """Which of `known` each of `names` is, if any. `source` is the file that `names` come from."""
    by_id = {other.id: other for other in known}
    if len(by_id) == len(known) and not any(name.item or name.id not in by_id for name in names):
        return {name: by_id[name.id] for name in names}

    index = _Index(known)
    counts = collections.Counter(name.id for name in names)
    owners: dict[Name, Name] = {}
    claimed: set[Name] = set()
    for name in names:
        options = index.options(name, id_is_unique=counts[name.id] == 1)
        if len(options) > 1 or claimed.intersection(options):
            raise WsdError(
                f"{source}: the id {name.id} belongs to several items, so both files must give "
                "each instance's item in full, as in: bank.n 1 SENSE"
            )
        if options:
            owners[name] = options[0]
            claimed.add(options[0])
    return owners


class _Index:
    """Finds names by what another file may call them."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._by_id = collections.defaultdict(list)
        self._by_full_id = collections.defaultdict(list)
        self._by_lemma = collections.defaultdict(list)
        for name in dict.fromkeys(names):
            self._by_id[name.id].append(name)
            self._by_full_id[name.full].append(name)
            self._by_lemma[split_item(name.item)[0], name.id].append(name)

    def options(self, name: Name, id_is_unique: bool) -> list[Name]:
        same_id, same_full_id = self._by_id[name.id], self._by_full_id[name.full]
        if not name.item:
            return same_id or same_full_id
        if same_full_id:
            return same_full_id
        lemma, pos = split_item(name.item)
        options = self._by_lemma[lemma, name.id] or self._by_lemma["", name.id]
        if not options and id_is_unique and len(same_id) == 1:
            options = same_id  # two files may spell a document's name differently
        # Two items that both have a part of speech, and differ, are two words.
        return [other for other in options if not (pos and split_item(other.item)[1])]
