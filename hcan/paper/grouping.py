"""Decides which instances go together: in groups of one word, and in steps of like groups."""

import collections
from typing import NamedTuple

import numpy as np

from wsd_tag.instances import Instances

Shape = tuple[int, int]  # K and N of `hcan.coattention`


class Step(NamedTuple):
    members: np.ndarray  # [G, K], instance numbers, padded with -1
    senses: int  # N
    capacity: int  # G in a full step of this shape


def sense_bucket(count: int) -> int:
    """Rounds up to 2, 3, 4, 6, 8, 12, 16, 24 and so on."""
    power = 1 << (count - 1).bit_length()
    return power * 3 // 4 if count <= power * 3 // 4 else power


def plan_steps(
    instances: Instances,
    chosen: np.ndarray,
    batch_size: int,
    per_lemma: int,
    rng: np.random.Generator | None = None,
    buckets: bool = True,
    cap: int = 0,
) -> list[Step]:
    """Covers the instances `chosen`, but at most `cap` of one word. `rng` shuffles every choice.

    The number of steps doesn't depend on `rng`.
    """
    if not len(chosen):
        return []
    chosen = rng.permutation(chosen) if rng else chosen
    chosen = chosen[np.argsort(instances.word[chosen], kind="stable")]
    groups: dict[Shape, list[list[int]]] = collections.defaultdict(list)
    for same_word in np.split(chosen, np.flatnonzero(np.diff(instances.word[chosen])) + 1):
        members = same_word[: cap or None].tolist()
        senses = sense_bucket(int(instances.sense_count[members[0]])) if buckets else 0
        parts = -(-len(members) // per_lemma)
        for part in range(parts):
            group = members[part::parts]
            size = min(1 << (len(group) - 1).bit_length(), per_lemma)
            groups[size, senses].append(group + [-1] * (size - len(group)))

    steps = []
    for (size, senses), rows in sorted(groups.items()):
        table = rng.permutation(np.array(rows)) if rng else np.array(rows)
        # Fewer groups where glosses far outnumber contexts, to bound a step's memory.
        capacity = max(1, min(batch_size // size, 4 * batch_size // max(senses, 1)))
        for start in range(0, len(table), capacity):
            block = table[start : start + capacity]
            widest = senses or sense_bucket(int(instances.sense_count[block[:, 0]].max()))
            steps.append(Step(block, widest, capacity))
    return [steps[i] for i in rng.permutation(len(steps))] if rng else steps
