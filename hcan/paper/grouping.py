"""Decides which instances go together: in groups of one entry, and in steps of like groups."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from common.nn.tensors import Tensor
from wsd_tag.indexing import ceil_div, groups_of, next_power_of_two
from wsd_tag.instances import Instances

NO_INSTANCE = -1  # pads a group
_GLOSSES_PER_CONTEXT = 4  # at most, in a full step, which bounds its memory
_ANY_SENSES = 0


class GroupShape(NamedTuple):
    instances: int  # K of `hcan.paper.inputs`
    senses: int  # N, or `_ANY_SENSES`


class Step(NamedTuple):
    members: Tensor  # [G, K], instance numbers
    senses: Tensor  # N
    capacity: Tensor  # G in a full step of this shape


class Plan(NamedTuple):
    """Steps as a few flat arrays, which is how an input pipeline can hold them."""

    members: Tensor  # of all steps, end to end
    # The rest have an item for each step.
    starts: Tensor  # in `members`
    shapes: Tensor  # G and K
    senses: Tensor
    capacities: Tensor


def flat_plan(steps: Sequence[Step]) -> Plan:
    sizes = np.array([step.members.size for step in steps])
    return Plan(
        members=np.concatenate([step.members.ravel() for step in steps], dtype=np.int32),
        starts=(np.cumsum(sizes) - sizes).astype(np.int32),
        shapes=np.array([step.members.shape for step in steps], np.int32),
        senses=np.array([step.senses for step in steps], np.int32),
        capacities=np.array([step.capacity for step in steps], np.int32),
    )


def sense_bucket(count: int) -> int:
    """Rounds up, so that steps have few shapes.

    >>> [sense_bucket(count) for count in (1, 2, 3, 4, 5, 7, 9, 13, 17)]
    [1, 2, 3, 4, 6, 8, 12, 16, 24]
    """
    power = next_power_of_two(count)
    three_quarters = power * 3 // 4
    return three_quarters if count <= three_quarters else power


def plan_steps(
    instances: Instances,
    chosen: np.ndarray,
    batch_size: int,
    per_entry: int,
    rng: np.random.Generator | None = None,
    buckets: bool = True,
    cap: int = 0,
) -> list[Step]:
    """Covers the instances `chosen`, but at most `cap` of one entry. `rng` shuffles every choice.

    A group has at most `per_entry` instances. With `buckets`, a step's entries have a like number
    of senses. The number of steps doesn't depend on `rng`.
    """

    def shuffled(items: np.ndarray) -> np.ndarray:
        return rng.permutation(items) if rng else items

    groups = _groups_by_shape(instances, shuffled(chosen), per_entry, buckets, cap)
    steps = []
    for shape in sorted(groups):
        table = shuffled(np.array(groups[shape], np.int32))
        capacity = _capacity(shape, batch_size)
        for start in range(0, len(table), capacity):
            members = table[start : start + capacity]
            most_senses = int(instances.sense_count[members[:, 0]].max())
            steps.append(Step(members, sense_bucket(most_senses), capacity))
    return [steps[number] for number in shuffled(np.arange(len(steps)))]


def _groups_by_shape(
    instances: Instances, chosen: np.ndarray, per_entry: int, buckets: bool, cap: int
) -> dict[GroupShape, list[list[int]]]:
    """Deals each entry's instances into as few groups as will do, and pads those."""
    groups: dict[GroupShape, list[list[int]]] = collections.defaultdict(list)
    for _, places in groups_of(instances.word[chosen]):
        members = chosen[places[:cap] if cap else places].tolist()
        senses = sense_bucket(int(instances.sense_count[members[0]])) if buckets else _ANY_SENSES
        group_count = ceil_div(len(members), per_entry)
        for number in range(group_count):
            group = members[number::group_count]
            size = min(next_power_of_two(len(group)), per_entry)
            padding = [NO_INSTANCE] * (size - len(group))
            groups[GroupShape(size, senses)].append(group + padding)
    return groups


def _capacity(shape: GroupShape, batch_size: int) -> int:
    by_contexts = batch_size // shape.instances
    by_glosses = _GLOSSES_PER_CONTEXT * batch_size // max(shape.senses, 1)
    return max(1, min(by_contexts, by_glosses))
