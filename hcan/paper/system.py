"""A trained CAN or HCAN, as something that answers instances and lives in a run folder."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import keras
import numpy as np
import tensorflow as tf
from scipy.special import softmax

from common.nn.tensors import Tensor
from common.training.devices import dtype_policy
from common.training.folder import WEIGHTS, RunFolder
from common.training.weights import assign_weights
from hcan.paper.batches import as_tensors, make_batch
from hcan.paper.features import CorpusTables, Features
from hcan.paper.gloss_cache import GlossCache
from hcan.paper.grouping import NO_INSTANCE, Step, plan_steps
from hcan.paper.kind import kind_of
from hcan.paper.model import Hcan
from hcan.paper.trained_words import TrainedWords
from wsd_tag.instances import Instances, Ranking, encode
from wsd_tag.records import Answers, Sentence

_BATCH_SIZE = 256
_JAX_BATCH_SIZE = 64
_PER_ENTRY = 16
# A recurrence leaves cores idle, so batches run side by side. The limit bounds their memory.
_IN_FLIGHT = min((os.process_cpu_count() or 1) + 1, 16)


def prediction_steps(instances: Instances, chosen: np.ndarray) -> list[Step]:
    return plan_steps(instances, chosen, _BATCH_SIZE, _PER_ENTRY)


class HcanSystem:
    def __init__(self, features: Features, policy: str, model_class: type[Hcan] = Hcan) -> None:
        """The weights start at random."""
        self.features = features
        self.inventory = features.inventory
        self.model = model_class(
            features.settings, *features.words.table_sizes, dtype=policy, name="hcan"
        )
        self.model.build(None)
        # Stored vectors have 16 bits, which Keras widens much faster than NumPy does.
        self.model.embedding.table.assign(keras.ops.cast(features.words.vectors, "float32"))
        self._score: Callable[..., Tensor] | None = None

    @classmethod
    def load(cls, folder: RunFolder, precision: str = "auto") -> Self:
        kind = kind_of(folder)
        weights = folder.best_weights()
        features = Features(kind.stored_settings(folder), TrainedWords.load(folder))
        system = cls(features, dtype_policy(precision), kind.model_class())
        assign_weights(system.model, weights, folder.file(WEIGHTS))
        return system

    @functools.cached_property
    def _cache(self) -> GlossCache | None:
        """Made on first use, so that it lies outside any distribution strategy."""
        has_gloss_states = "sentence" in self.features.settings.attended_levels
        if not has_gloss_states or keras.backend.backend() != "tensorflow":
            return None
        return GlossCache(self.model, len(self.inventory.keys))

    def forget_glosses(self) -> None:
        """Empties the cache of gloss states. Call it whenever the weights change."""
        if self._cache:
            self._cache.clear()

    def encode(self, sentences: Sequence[Sentence]) -> Instances:
        return encode(sentences, self.features.vocabulary, self.inventory)

    def rank(self, sentences: Sequence[Sentence]) -> Ranking:
        instances = self.encode(sentences)
        probabilities = instances.first_senses()
        most_senses = probabilities.shape[1]
        for members, scores in self.scores(instances):
            scores = scores[:, :most_senses]
            probabilities[members, : scores.shape[1]] = softmax(scores, axis=1)
        return Ranking(instances, probabilities)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        return self.rank(sentences).answers(self.inventory)

    def scores(self, instances: Instances) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields instance numbers [I] and their senses' scores [I, N].

        Instances that take the first sense without the model are left out.
        """
        arrays = self.features.tables(instances)
        needs_model = arrays.entries.sense_count > 1
        if self.features.settings.unseen_words == "first_sense":
            needs_model &= arrays.entries.index > 0
        chosen = np.flatnonzero(needs_model[arrays.targets.entry])
        if not len(chosen):
            return
        if keras.backend.backend() == "jax":
            scored_steps = self._scored_on_jax(instances, chosen, arrays)
        else:
            scored_steps = self._scored(prediction_steps(instances, chosen), arrays, needs_model)
        for members, scores in scored_steps:
            is_member = members != NO_INSTANCE
            yield members[is_member], scores[is_member]

    def _scored(
        self, steps: list[Step], arrays: CorpusTables, needs_model: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields each step's members [G, K] and scores [G, K, N]."""
        tables = as_tensors(arrays)
        state_starts = as_tensors(self._state_starts(arrays, needs_model))
        score = self._score = self._score or self._traced(tables)

        def scored(step: Step) -> tuple[np.ndarray, np.ndarray]:
            return step.members, score(tables, state_starts, step.members, step.senses).numpy()

        with ThreadPoolExecutor(_IN_FLIGHT) as pool:
            yield from pool.map(scored, steps, buffersize=2 * _IN_FLIGHT)

    def _scored_on_jax(
        self, instances: Instances, chosen: np.ndarray, arrays: CorpusTables
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """JAX compiles each shape, so each N has just one: a full step of lone instances."""
        from common.training.on_jax.jitted import Jitted

        tables = as_tensors(arrays)
        score = self._score = self._score or Jitted(lambda batch: self.model(batch)["scores"])
        for step in plan_steps(instances, chosen, _JAX_BATCH_SIZE, per_entry=1):
            padding = ((0, step.capacity - len(step.members)), (0, 0))
            members = np.pad(step.members, padding, constant_values=NO_INSTANCE)
            reach = self.features.settings.context_words
            yield members, score(make_batch(tables, tf.constant(members), step.senses, reach))

    def _state_starts(self, arrays: CorpusTables, needs_model: np.ndarray) -> np.ndarray:
        """Where the cache holds each gloss of the entries that `needs_model` marks."""
        if not self._cache:
            return np.zeros(0, np.int32)
        wanted = np.repeat(needs_model, arrays.entries.sense_count)
        return self._cache.starts_of(arrays.glosses, np.insert(wanted, 0, False))

    def _traced(self, tables: CorpusTables) -> Callable[..., Tensor]:
        """One graph that makes a batch and scores it, for any corpus and any step."""
        cache = self._cache

        def score(tables: CorpusTables, starts: Tensor, members: Tensor, senses: Tensor) -> Tensor:
            batch = make_batch(tables, members, senses, self.features.settings.context_words)
            if cache:
                own_starts = tf.gather(starts, batch["gloss_numbers"])
                batch["gloss_states"] = cache.states(own_starts, batch["gloss_tokens"])
            return self.model(batch)["scores"]

        signature = [
            tf.nest.map_structure(_of_any_length, tables),
            tf.TensorSpec([None], tf.int32),
            tf.TensorSpec([None, None], tf.int32),
            tf.TensorSpec([], tf.int32),
        ]
        function = tf.function(score, signature, autograph=False)
        function.get_concrete_function()  # now, before the threads all ask for it
        return function


def _of_any_length(table: Tensor) -> tf.TensorSpec:
    return tf.TensorSpec([None, *table.shape[1:]], table.dtype)
