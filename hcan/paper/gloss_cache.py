"""Keeps the LSTM's states of the glosses, which don't depend on the context."""

import threading

import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from hcan.paper.features import GlossTables
from hcan.paper.model import Hcan
from wsd_tag.vocabulary import PADDING

_GLOSSES_IN_A_CALL = 512


class GlossCache:
    """Holds a state for each token of each gloss met so far. Index 0 is for padding."""

    def __init__(self, model: Hcan, sense_count: int) -> None:
        self._model = model
        self._width = model.widths["sentence"]
        self._starts = np.zeros(sense_count, np.int32)  # by sense; 0 until it is encoded
        self._used = 1
        self._lock = threading.Lock()
        self._states = tf.Variable(
            tf.zeros((1, self._width), model.compute_dtype),
            shape=(None, self._width),
            trainable=False,
        )
        signature = [
            tf.TensorSpec([None, model.settings.gloss_words], tf.int32),
            tf.TensorSpec([], tf.int32),
        ]
        self._store = tf.function(self._encode_and_store, signature, autograph=False)

    def clear(self) -> None:
        with self._lock:
            self._starts[:] = 0
            self._used = 1
            self._states.assign(self._states[:1])

    def starts_of(self, glosses: GlossTables, wanted: np.ndarray) -> np.ndarray:
        """Where each of `glosses` has its first state. It encodes those `wanted`, if need be."""
        with self._lock:
            new = np.flatnonzero(wanted & (self._starts[glosses.sense] == 0))
            lengths = np.count_nonzero(glosses.tokens[new], axis=1)
            starts = self._used + np.cumsum(lengths) - lengths
            used = self._used + int(lengths.sum())
            self._reserve(used)
            for first in range(0, len(new), _GLOSSES_IN_A_CALL):
                tokens = glosses.tokens[new[first : first + _GLOSSES_IN_A_CALL]]
                self._store(tokens, np.int32(starts[first]))
            self._starts[glosses.sense[new]] = starts
            self._used = used
            return self._starts[glosses.sense]

    def states(self, starts: Tensor, tokens: Tensor) -> Tensor:
        """From glosses' `starts` [G, N] and their `tokens` [G, N, m] to [G, N, m, width]."""
        indices = starts[:, :, None] + tf.range(tf.shape(tokens)[2])
        return tf.gather(self._states, tf.where(tokens != PADDING, indices, 0))

    def _reserve(self, size: int) -> None:
        """Grows by doubling at least, so that copying stays cheap."""
        held = int(tf.raw_ops.VariableShape(input=self._states.handle)[0])
        if size > held:
            further = max(size - held, held)
            self._states.assign(tf.pad(self._states, [[0, further], [0, 0]]))

    def _encode_and_store(self, tokens: Tensor, start: Tensor) -> None:
        [states] = self._model.embed([tokens], [tokens.shape[1]])["sentence"]
        real_states = tf.boolean_mask(states, tokens != PADDING)
        indices = start + tf.range(tf.shape(real_states)[0])
        self._states.scatter_update(tf.IndexedSlices(real_states, indices))
