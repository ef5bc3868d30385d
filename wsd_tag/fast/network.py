"""The context network and its inputs. It trains in Keras and predicts in NumPy.

Axes: T targets, V distinct tokens in a batch, D components of a word's vector.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.fast.settings import FastSettings
from wsd_tag.fofe.codes import codes, powers
from wsd_tag.fofe.rows import TargetRows
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.records import POS_NAMES

_ROW_TARGETS = 12
_COMMON = 500  # the word of this rank has half weight in a topic


class Featurizer:
    def __init__(self, settings: FastSettings, vectors: np.ndarray, inventory: Inventory) -> None:
        """`vectors` has the frequent words first."""
        self.settings, self.vectors = settings, vectors
        lines = inventory.arrays["words"]
        letters = lines[np.flatnonzero(lines == ord("\n")) - 1]
        self.pos = (letters[:, None] == [*map(ord, POS_NAMES)]).astype(np.float32)  # by word


class Inputs:
    """The network's inputs for the instances `chosen`."""

    def __init__(self, featurizer: Featurizer, instances: Instances, chosen: np.ndarray) -> None:
        self._featurizer, self._words = featurizer, instances.word[chosen]
        self.rows = TargetRows(instances, chosen, featurizer.settings.window, _ROW_TARGETS)
        starts, heads, self._sentence = np.unique(
            instances.start[chosen], return_index=True, return_inverse=True
        )
        ends = instances.end[chosen[heads]]
        own = _sentence_sums(featurizer.vectors, instances.tokens, starts, ends)
        documents = instances.document[chosen[heads], None]
        wide = own.copy()
        for step in range(1, min(featurizer.settings.topic_sentences + 1, len(own))):
            together = documents[step:] == documents[:-step]
            wide[step:] += own[:-step] * together
            wide[:-step] += own[step:] * together
        self._topics = np.stack([wide, own])
        self._topics /= np.sqrt(np.mean(self._topics**2, axis=-1, keepdims=True)) + 1e-6

    def completed(self, members: np.ndarray, batch: Arrays, alone: Any = 0) -> Arrays:
        """Takes what `rows` gives. Where `alone` [T] is 1, the topic is the sentence's own."""
        types, places = np.unique(batch["tokens"], return_inverse=True)
        rows = batch["chosen"] // batch["first"].shape[1]
        ends = [places[rows, batch[end].ravel()[batch["chosen"]]] for end in ("first", "last")]
        return batch | {
            "tokens": places.astype(np.int32),
            "vectors": self._featurizer.vectors[types],
            "ends": np.stack(ends, axis=1, dtype=np.int32),
            "topics": self._topics[alone, self._sentence[members]],
            "pos": self._featurizer.pos[self._words[members]],
        }


def _sentence_sums(
    vectors: np.ndarray, tokens: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """[sentences, D]: the sum of each one's word vectors, in which frequent words count less."""
    weights = np.divide(tokens, tokens + _COMMON, dtype=np.float32)  # a token's id is its rank
    sums = np.empty((len(starts), vectors.shape[1]), np.float32)
    for total, start, end in zip(sums, starts.tolist(), ends.tolist(), strict=True):
        np.einsum("t,td->d", weights[start:end], vectors.take(tokens[start:end], 0), out=total)
    return sums


def code_weights(settings: FastSettings) -> np.ndarray:
    """Scaled so that each code has a word's variance."""
    table = powers(settings.forgetting_factors, 1, settings.window)
    return table / np.linalg.norm(table, axis=0)


def weight_shapes(settings: FastSettings, width: int) -> dict[str, tuple[int, ...]]:
    token, hidden = settings.token_size, settings.hidden_size
    return {
        "token_in": (width, token),
        "token_bias": (token,),
        "token_out": (token, width),
        "pos": (len(POS_NAMES), width),
        "hidden": ((2 * len(settings.forgetting_factors) + 2) * width, hidden),
        "hidden_bias": (hidden,),
        "gate": (width, hidden),
        "context": (hidden, settings.sense_size),
        "target": (width, settings.sense_size),
    }


def contexts(
    ops: Any,
    w: Mapping[str, Any],
    table: np.ndarray,
    batch: Mapping[str, Any],
    dropout: Callable[[Any], Any],
) -> Any:
    """[T, sense_size], from what `Inputs` and `code_weights` give."""
    width = w["token_in"].shape[0]
    vectors, topics, pos = (
        ops.reshape(ops.cast(batch[name], w["hidden"].dtype), (-1, size))
        for name, size in (("vectors", width), ("topics", width), ("pos", len(POS_NAMES)))
    )
    # A sum of plain vectors would blur its words more than a sum of these does.
    change = ops.relu(ops.matmul(vectors, w["token_in"]) + w["token_bias"])
    states = vectors + ops.matmul(change, w["token_out"])
    ends = [ops.take(states, batch["ends"][:, i], axis=0) for i in range(2)]
    targets = (ends[0] + ends[1]) * 0.5 + ops.matmul(pos, w["pos"])
    embeddings = ops.take(states, batch["tokens"], axis=0)
    around = codes(ops, table, embeddings, batch["sentences"], batch["first"], batch["last"])
    around = ops.take(ops.reshape(around, (-1, table.shape[1] * width)), batch["chosen"], axis=0)
    inputs = dropout(ops.concatenate([around, topics, targets], axis=1))
    hidden = ops.relu(ops.matmul(inputs, w["hidden"]) + w["hidden_bias"])
    hidden = dropout(hidden * ops.relu(ops.matmul(targets, w["gate"]) * 0.5 + 0.5))
    return ops.matmul(hidden, w["context"]) + ops.matmul(targets, w["target"])
