"""Pre-training's two random choices: which tokens to predict, and which wrong words to draw."""

import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.vocabulary import PADDING

_SUBSAMPLING = 1e-4  # words that are more frequent than this are the first to be skipped
_NEGATIVE_POWER = 0.75  # of its frequency, as a word's chance to be drawn
_PADDING_APPEAL = 1e-12  # so padding is a target only where a block has nothing else
_SMOOTHING = 0.5  # is added to every word's count


class WordSampler:
    """`counts` [words] says how often the text has each word that can be predicted."""

    def __init__(self, counts: np.ndarray, settings: FofeSettings, skips_tokens: bool) -> None:
        self._negatives = settings.negatives
        appeal = np.ones(len(counts))
        if skips_tokens:
            shares = np.maximum(counts, 1) / counts.sum()
            appeal = np.minimum(1, np.sqrt(_SUBSAMPLING / shares))
        appeal[PADDING] = _PADDING_APPEAL
        self._appeal = appeal

        as_targets = (counts + _SMOOTHING) * appeal
        self.log_prior = np.log(as_targets / as_targets.sum()).astype(np.float32)
        flattened = as_targets**_NEGATIVE_POWER
        chances = flattened / flattened.sum()
        self._boundaries = np.cumsum(chances)[:-1]  # between the words' parts of [0, 1)
        self._log_expected = np.log(settings.negatives * chances).astype(np.float32)

    def targets(self, words: Tensor, noise: Tensor, count: int) -> Tensor:
        """The ascending positions [rows, count] to predict among `words` [rows, tokens].

        `noise` [rows, tokens] is uniform in [0, 1), in float64.
        """
        priorities = -noise / tf.gather(self._appeal, words)
        return tf.sort(tf.math.top_k(priorities, count).indices)

    def negatives(self, seed: Tensor) -> Tensor:
        """[negatives], drawn with replacement."""
        noise = tf.random.stateless_uniform([self._negatives], seed, dtype=tf.float64)
        return tf.searchsorted(self._boundaries, noise)

    def log_expected(self, words: Tensor) -> Tensor:
        """The logarithm of how often each of `words` is expected among a step's negatives."""
        return tf.gather(self._log_expected, words)
