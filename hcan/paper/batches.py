"""Makes `HcanBatch`es with TensorFlow's operations, for training, prediction and export alike."""

import tensorflow as tf

from common.nn.tensors import Tensor
from common.training.batching import dropout_keys
from hcan.paper.features import CorpusTables, TargetTables
from hcan.paper.grouping import NO_INSTANCE
from hcan.paper.inputs import HcanBatch
from wsd_tag.vocabulary import PADDING


def as_tensors[Tables](tables: Tables) -> Tables:
    """Copies arrays once, into the host's memory, where the input pipeline runs."""
    with tf.device("CPU"):
        return tf.nest.map_structure(tf.constant, tables)


def make_batch(tables: CorpusTables, members: Tensor, senses: Tensor, reach: int) -> HcanBatch:
    """The batch of the instances `members` [G, K], with N = `senses`.

    A context has up to `reach` tokens on each side of its target.
    """
    is_member = members != NO_INSTANCE
    instances = tf.maximum(members, 0)
    context_tokens, distances = _contexts(tables.targets, instances, is_member, reach)

    # A group's first instance says which entry it has.
    is_group = is_member[:, 0]
    entries = tf.gather(tables.targets.entry, instances[:, 0])
    ranks = tf.range(senses)
    sense_counts = tf.where(is_group, tf.gather(tables.entries.sense_count, entries), 0)
    first_glosses = tf.gather(tables.entries.first_gloss, entries)
    gloss_numbers = tf.where(ranks < sense_counts[:, None], first_glosses[:, None] + ranks, 0)
    batch = HcanBatch(
        context_tokens=context_tokens,
        distances=distances,
        gloss_tokens=tf.gather(tables.glosses.tokens, gloss_numbers),
        gloss_numbers=gloss_numbers,
        sense_indices=tf.gather(tables.glosses.index, gloss_numbers),
        entry_indices=tf.where(is_group, tf.gather(tables.entries.index, entries), 0),
        rarity=tf.gather(tables.entries.rarity, entries),
    )
    if tables.glosses.relatives.shape[1]:
        batch["relative_tokens"] = tf.gather(tables.glosses.relatives, gloss_numbers)
    return batch


def _contexts(
    targets: TargetTables, instances: Tensor, is_member: Tensor, reach: int
) -> tuple[Tensor, Tensor]:
    """The tokens round each target within its sentence, and their distances: both [G, K, n]."""

    def of_each(table: Tensor) -> Tensor:
        return tf.gather(table, instances)[:, :, None]

    first = of_each(targets.first)
    last = of_each(targets.last)
    start = tf.maximum(of_each(targets.start), first - reach)
    end = tf.minimum(of_each(targets.end), last + reach + 1)
    positions = start + tf.range(2 * reach + 1)
    is_real = (positions < end) & is_member[:, :, None]

    tokens = tf.gather(targets.tokens, tf.where(is_real, positions, 0))
    before = tf.minimum(positions - first, 0)
    after = tf.maximum(positions - last, 0)
    return tf.where(is_real, tokens, PADDING), tf.where(is_real, before + after, 0)


def gold_marks(gold: Tensor, members: Tensor, senses: Tensor) -> Tensor:
    """[G, K, N], from the table that `Instances.gold` makes."""
    marks = tf.gather(gold, tf.maximum(members, 0))[:, :, :senses]
    return marks & (members != NO_INSTANCE)[:, :, None]


def add_dropout_keys(
    batch: HcanBatch, seed: int, step: Tensor, groups: Tensor, group_count: Tensor
) -> None:
    """`groups` [G] says which of its step's `group_count` groups the batch has.

    Keys are drawn for the whole step, so that a group's don't depend on its replica.
    """

    def keys_like(tokens: Tensor, stream: int) -> Tensor:
        shape = (group_count, tf.shape(tokens)[1], tokens.shape[2])
        return tf.gather(dropout_keys(seed, step, shape, stream), groups)

    batch["context_dropout"] = keys_like(batch["context_tokens"], stream=0)
    batch["gloss_dropout"] = keys_like(batch["gloss_tokens"], stream=1)
