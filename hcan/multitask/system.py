"""A trained multi-task Bi-LSTM, as something that answers instances."""

from collections.abc import Callable, Sequence
from typing import Self, cast

import keras
import numpy as np
from scipy.special import softmax

from common.nn.tensors import Tensor
from common.training.devices import dtype_policy
from common.training.folder import WEIGHTS, RunFolder
from common.training.step import traced
from common.training.weights import assign_weights
from hcan.multitask.kind import MultitaskSettings
from hcan.multitask.model import Multitask
from hcan.multitask.rows import Rows
from hcan.paper.trained_words import TrainedWords
from wsd_tag.arrays import Arrays
from wsd_tag.instances import Ranking, encode
from wsd_tag.records import Answers, Sentence

_BATCH_ROWS = 128


class MultitaskSystem:
    def __init__(self, settings: MultitaskSettings, words: TrainedWords, policy: str) -> None:
        self.words = words
        self.inventory = words.inventory
        vocabulary, senses, _ = words.table_sizes
        self.model = Multitask(settings, vocabulary, senses, dtype=policy)
        self.model.embedding.table.assign(keras.ops.cast(words.vectors, "float32"))
        self._score: Callable[[Arrays], Tensor] | None = None

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        settings = MultitaskSettings.from_values(folder.manifest()["settings"])
        weights = folder.best_weights()
        system = cls(settings, TrainedWords.load(folder), dtype_policy(precision))
        assign_weights(system.model, weights, folder.file(WEIGHTS))
        return system

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        """A word without training instances takes its first sense."""
        instances = encode(sentences, self.words.vocabulary, self.inventory)
        probabilities = instances.first_senses()
        is_trained = self.words.entry_indices[instances.word] > 0
        rows = Rows(instances, self.words, self.model.settings.row_length)
        for start in range(0, len(rows), _BATCH_ROWS):
            members, batch = rows.batch(np.arange(start, min(start + _BATCH_ROWS, len(rows))))
            scores = self._scores(cast(Arrays, batch))[is_trained[members]]
            probabilities[members[is_trained[members]], : scores.shape[1]] = softmax(scores, axis=1)
        return Ranking(instances, probabilities)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)

    def _scores(self, batch: Arrays) -> np.ndarray:
        if self._score is None:
            self._score = traced(lambda tensors: self.model(tensors)["scores"], batch)
        return self._score(batch).numpy()
