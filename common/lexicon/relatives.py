"""A synset's hypernyms and hyponyms."""

import collections

from wsd_tag.inventory import Inventory

HYPERNYMS = ("@", "@i")  # WordNet's pointer symbols; the second is for instances
HYPONYMS = ("~", "~i")


def nearest_relatives(
    inventory: Inventory, synset: int, symbols: tuple[str, ...], count: int
) -> list[int]:
    """The first `count` synsets that those pointers lead to, breadth first."""
    found: dict[int, None] = {}
    waiting = collections.deque([synset])
    while waiting and len(found) < count:
        for symbol, other in inventory.synset(waiting.popleft()).relations:
            if symbol in symbols and other != synset and other not in found:
                found[other] = None
                waiting.append(other)
    return list(found)[:count]
