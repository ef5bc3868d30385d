"""One training step on every replica."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from common.training.devices import Cluster
from common.training.optimizer import RowAdam
from common.training.settings import TrainingSettings
from wsd_tag.arrays import Arrays


class TrainingStep:
    """`model(batch, training=True)` returns the "loss" summed over "count" examples.

    The sum is divided by the nominal `batch_size`, so an example weighs the same in a short batch
    and on any number of replicas. `model.few_large_operations` says how best to schedule it. A
    model may have `relative_rate(variable)`, which multiplies that variable's learning rate.
    """

    def __init__(
        self, model: keras.Model, batch_size: int, settings: TrainingSettings, cluster: Cluster
    ) -> None:
        self._model, self._batch_size, self._cluster = model, batch_size, cluster
        variables = model.trainable_variables
        rates = [*map(model.relative_rate, variables)] if hasattr(model, "relative_rate") else ()
        with cluster.strategy.scope():
            self.optimizer = RowAdam([v.value for v in variables], settings, rates)
        self._gradients: Any = self._replica_gradients
        self._apply: Any = self.optimizer.apply
        if cluster.xla:
            self._gradients = tf.function(self._gradients, jit_compile=True, autograph=False)
            self._apply = tf.function(self._apply, jit_compile=True, autograph=False)
        self.function: Any = None
        # Products that each fill the CPU only hinder one another when they run side by side.
        alone = cluster.replicas == 1 and not tf.config.list_logical_devices("GPU")
        serial = alone and not cluster.xla and model.few_large_operations
        self._executor = "SINGLE_THREADED_EXECUTOR" if serial else None

    def __call__(
        self, batches: Sequence[Arrays], step: int, scale: float, stop: int = 0
    ) -> tuple[float, float, bool]:
        """Takes a batch for each local replica.

        Returns the summed loss, the number of examples, and whether any worker asked to `stop`.
        """
        if self.function is None:
            signature = [[batch_spec(batches[0])] * len(batches), tf.TensorSpec([3])]
            self.function = tf.function(
                self._run, input_signature=None if self._cluster.xla else signature, autograph=False
            )
        scalars = np.array([step + 1, scale, stop], np.float32)
        with tf.experimental.function_executor_type(self._executor):
            loss, count, stops = self.function(list(batches), scalars).numpy().tolist()
        return loss, count, stops > 0

    def _run(self, batches: Sequence[Any], scalars: tf.Tensor) -> tf.Tensor:
        strategy, first = self._cluster.strategy, self._cluster.local_replicas[0]
        spread = strategy.experimental_distribute_values_from_function(
            lambda replica: batches[(replica.replica_id_in_sync_group - first) % len(batches)]
        )
        totals = strategy.run(self._replica_step, (spread, scalars))
        return strategy.experimental_local_results(totals)[0]

    def _replica_step(self, batch: Any, scalars: tf.Tensor) -> tf.Tensor:
        step, scale, stop = tf.unstack(scalars)
        loss, count, gradients = self._gradients(batch)
        totals = tf.stack([loss, count, stop])
        if self._cluster.replicas > 1:
            totals, *gradients = _summed_over_replicas([totals, *gradients])
        self._apply(gradients, step, scale)
        return totals

    def _replica_gradients(self, batch: Any) -> tuple[tf.Tensor, tf.Tensor, list[Any]]:
        with tf.GradientTape() as tape:
            outputs = self._model(batch, training=True)
            mean = outputs["loss"] / self._batch_size
        return outputs["loss"], outputs["count"], tape.gradient(mean, self.optimizer.variables)


def batch_spec(batch: Arrays) -> dict[str, tf.TensorSpec]:
    """Any sizes on every axis, so that one trace serves all batches."""
    return {name: tf.TensorSpec([None] * array.ndim, array.dtype) for name, array in batch.items()}


def traced(function: Callable[[Any], Any], batch: Arrays) -> Callable[[Arrays], Any]:
    """`function` as one graph for all batches like `batch`, whatever their sizes."""
    graph = tf.function(function, input_signature=[batch_spec(batch)], autograph=False)
    graph.get_concrete_function()
    return graph


def _summed_over_replicas(values: list[Any]) -> list[Any]:
    """Dense values are added in one exchange. Sparse ones are joined, and stay sparse."""
    replica = tf.distribute.get_replica_context()
    dense = iter(replica.all_reduce("SUM", [v for v in values if isinstance(v, tf.Tensor)]))
    summed = []
    for value in values:
        if isinstance(value, tf.IndexedSlices):
            parts = [replica.all_gather(part, axis=0) for part in (value.values, value.indices)]
            summed.append(tf.IndexedSlices(*parts, value.dense_shape))
        else:
            summed.append(None if value is None else next(dense))
    return summed
