"""A trained CAN or HCAN, as something that answers instances and lives in a run folder."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

import numpy as np
import tensorflow as tf
from scipy.special import softmax

from common.training.devices import dtype_policy
from common.training.folder import INVENTORY, VOCABULARY, WEIGHTS, RunFolder
from common.training.step import traced
from common.training.weights import assign_weights
from hcan.paper.features import Features, packed
from hcan.paper.grouping import plan_steps
from hcan.paper.model import Hcan
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays, pack_lines, unpack_lines
from wsd_tag.instances import Instances, Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence
from wsd_tag.vocabulary import PADDING, Vocabulary

_BATCH_SIZE, _PER_LEMMA, _IN_FLIGHT = 256, 16, 3


class HcanSystem:
    def __init__(self, features: Features, vectors: np.ndarray, policy: str) -> None:
        """`vectors` has a row for each word of the vocabulary. Other weights start at random."""
        self.features, self.vectors, self.inventory = features, vectors, features.inventory
        self.model = Hcan(features.settings, *features.table_sizes, dtype=policy, name="hcan")
        self.model.build(None)
        self.model.embedding.table.assign(vectors.astype(np.float32))
        self._functions: dict[str, Any] = {}
        self.forget_glosses()

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        settings = HcanSettings.from_values(folder.manifest()["settings"])
        weights = folder.best_weights()
        arrays = folder.read_arrays(VOCABULARY, "vectors", "trained_words")
        vocabulary = Vocabulary(unpack_lines(arrays["words"]))
        inventory = Inventory(folder.read_arrays(INVENTORY))
        trained_words, counts = arrays["trained_words"], arrays.get("instance_counts")
        features = Features(settings, vocabulary, inventory, trained_words, counts)
        system = cls(features, arrays["vectors"], dtype_policy(precision))
        assign_weights(system.model, weights, folder.file(WEIGHTS))
        return system

    def fixed_files(self) -> dict[str, Arrays]:
        """What `load` needs beside the weights."""
        features = self.features
        words = {"words": pack_lines(features.vocabulary.words), "vectors": self.vectors}
        if features.instance_counts is not None:
            words["instance_counts"] = features.instance_counts
        return {
            VOCABULARY: {**words, "trained_words": features.trained_words},
            INVENTORY: features.inventory.arrays,
        }

    def forget_glosses(self) -> None:
        """Empties the cache of gloss states. Call it whenever the weights change."""
        # Row 0 of the states is the padding, so a start of 0 also means "not yet encoded".
        self._starts = np.zeros(len(self.features.sense_rows), np.int64)
        dtype = tf.as_dtype(self.model.compute_dtype).as_numpy_dtype
        self._states = np.zeros((1, self.model.widths["sentence"]), dtype)
        self._used = 1

    def encode(self, sentences: Sequence[Sentence]) -> Instances:
        return encode(sentences, self.features.vocabulary, self.features.inventory)

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        instances = self.encode(sentences)
        probabilities = instances.first_senses()
        for members, scores in self.scores(instances):
            own = softmax(scores[:, : probabilities.shape[1]], axis=1)
            probabilities[members, : own.shape[1]] = own
        return Ranking(instances, probabilities)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)

    def scores(self, instances: Instances) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields instance numbers [I] and their senses' scores [I, N].

        Instances that take the first sense without the model are left out.
        """
        features = self.features
        scored = instances.sense_count > 1
        if features.settings.unseen_words == "first_sense":
            scored &= features.word_rows[instances.word] > 0
        steps = plan_steps(instances, np.flatnonzero(scored), _BATCH_SIZE, _PER_LEMMA)

        def collected(members: np.ndarray, scores: Future[Any]) -> tuple[np.ndarray, np.ndarray]:
            return members[members >= 0], scores.result().numpy()[members >= 0]

        # A recurrence leaves cores idle, so a few batches run side by side.
        running: collections.deque[tuple[np.ndarray, Future[Any]]] = collections.deque()
        with ThreadPoolExecutor(_IN_FLIGHT) as pool:
            for step in steps:
                batch = self.batch(instances, step.members, step.senses)
                score = self._traced("scores", batch, lambda b: self.model(b)["scores"])
                running.append((step.members, pool.submit(score, batch)))
                if len(running) > _IN_FLIGHT:
                    yield collected(*running.popleft())
            yield from itertools.starmap(collected, running)

    def batch(self, instances: Instances, members: np.ndarray, senses: int) -> Arrays:
        """A batch in which the glosses' states come from the cache."""
        padded = self.features.padded(instances, members, senses)
        if "sentence" in self.model.attention:
            self._encode_glosses(padded["senses"])
            real = padded["gloss_tokens"] != PADDING
            rows = (self._starts[padded["senses"], None] + np.arange(real.shape[-1])) * real
            padded["gloss_states"] = self._states.take(rows, axis=0)
        return packed(padded, ("context",), self.model.steps)

    def _encode_glosses(self, senses: np.ndarray) -> None:
        new = np.unique(senses[(self._starts[senses] == 0) & (senses >= 0)])
        if not len(new):
            return
        batch = packed({"gloss_tokens": self.features.glosses(new)}, ("gloss",), self.model.steps)
        slots, real = batch.pop("gloss_slots"), batch.pop("in_gloss")
        encoder = self._traced("states", batch, lambda b: self.model.encode(b)["sentence"])
        states = encoder(batch).numpy()
        lengths = real.sum(axis=1)
        start, self._used = self._used, self._used + lengths.sum()
        if self._used > len(self._states):
            grown = np.empty((2 * self._used, states.shape[1]), states.dtype)
            grown[:start], self._states = self._states[:start], grown
        self._states[start : self._used] = states[slots[real]]
        self._starts[new] = start + np.cumsum(lengths) - lengths

    def _traced(self, name: str, batch: Arrays, function: Any) -> Any:
        if name not in self._functions:
            self._functions[name] = traced(function, batch)
        return self._functions[name]
