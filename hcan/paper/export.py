"""HCAN as a SavedModel that goes from tokens to sense keys, with no need of this package."""

import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from hcan.paper.batches import as_tensors, make_batch
from hcan.paper.features import CorpusTables, TargetTables
from hcan.paper.grouping import NO_INSTANCE
from hcan.paper.model import is_sense
from hcan.paper.system import HcanSystem
from wsd_tag.vocabulary import UNKNOWN

_NO_ENTRY = -1
_SIGNATURE = (
    tf.TensorSpec([None, None], tf.string, "tokens"),
    tf.TensorSpec([None], tf.int32, "first"),
    tf.TensorSpec([None], tf.int32, "last"),
    tf.TensorSpec([None], tf.string, "lemma"),
    tf.TensorSpec([None], tf.string, "pos"),
)


def write_saved_model(system: HcanSystem, path: str) -> None:
    """Writes the network with its vocabulary, its sense inventory and all the glosses."""
    inventory = system.inventory
    entry_numbers = np.arange(len(inventory.word_starts) - 1)
    entry_names = [" ".join(inventory.word(number)) for number in entry_numbers.tolist()]
    entries, glosses = as_tensors(system.features.entry_tables(entry_numbers))
    gloss_keys = tf.constant(["", *inventory.keys])  # gloss 0 is padding

    module = tf.Module()
    module.weights = [variable.value for variable in system.model.weights]
    module.token_ids = _numbering(system.features.vocabulary.words, UNKNOWN)
    module.entry_numbers = _numbering(entry_names, _NO_ENTRY)

    def disambiguate(
        tokens: Tensor, first: Tensor, last: Tensor, lemma: Tensor, pos: Tensor
    ) -> dict[str, Tensor]:
        """`tokens` [batch, tokens] ends each sentence with any number of ""; the rest are [batch].

        Returns "senses" and "probabilities", [batch, the most senses that a target has].
        """
        entry = module.entry_numbers.lookup(tf.strings.join([lemma, pos], " "))
        is_known = entry != _NO_ENTRY
        targets = _targets(tokens, module.token_ids, first, last, tf.maximum(entry, 0))
        members = tf.where(is_known, tf.range(tf.size(entry)), NO_INSTANCE)[:, None]
        sense_counts = tf.where(is_known, tf.gather(entries.sense_count, targets.entry), 0)
        most_senses = tf.maximum(tf.reduce_max(sense_counts), 1)

        tables = CorpusTables(targets, entries, glosses)
        batch = make_batch(tables, members, most_senses, system.features.settings.context_words)
        probabilities = system.model.probabilities(batch, system.model(batch)["scores"])[:, 0]
        return {
            "senses": tf.gather(gloss_keys, batch["gloss_numbers"]),
            "probabilities": tf.where(is_sense(batch), probabilities, 0.0),
        }

    module.disambiguate = tf.function(disambiguate, _SIGNATURE, autograph=False)
    tf.saved_model.save(module, path, signatures=module.disambiguate)


def _numbering(names: list[str], otherwise: int) -> tf.lookup.StaticHashTable:
    numbers = tf.lookup.KeyValueTensorInitializer(names, tf.range(len(names)))
    return tf.lookup.StaticHashTable(numbers, otherwise)


def _targets(
    tokens: Tensor, token_ids: tf.lookup.StaticHashTable, first: Tensor, last: Tensor, entry: Tensor
) -> TargetTables:
    """Lays the sentences end to end, as a corpus's are."""
    lengths = tf.math.count_nonzero(tokens, axis=1, dtype=tf.int32)
    is_inside = tf.reduce_all((first >= 0) & (first <= last) & (last < lengths))
    check = tf.Assert(is_inside, ["each target needs 0 <= first <= last < its sentence's length"])
    with tf.control_dependencies([check]):
        starts = tf.range(tf.shape(tokens)[0]) * tf.shape(tokens)[1]
    ids = token_ids.lookup(tf.strings.lower(tf.reshape(tokens, [-1]), "utf-8"))
    return TargetTables(ids, starts + first, starts + last, starts, starts + lengths, entry)
