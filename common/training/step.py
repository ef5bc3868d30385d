"""Training steps on every replica, and the tracing of other functions of a batch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from common.training.devices import Cluster
from common.training.optimizer import Gradient, RowAdam
from common.training.settings import TrainingSettings
from wsd_tag.arrays import Arrays

type Batch = dict[str, Tensor]


class Sums(NamedTuple):
    """Over some steps, and over all replicas."""

    loss: float
    examples: float
    stop: bool  # whether any worker has asked to stop


class TrainingStep:
    """Takes steps without waiting for them, and adds up their losses on the device.

    `model(batch, training=True)` returns the "loss" summed over "count" examples. The sum is
    divided by the nominal `batch_size`, so an example weighs the same in a short batch and on any
    number of replicas. `Job` says what else a model may declare.
    """

    def __init__(
        self, model: keras.Model, batch_size: int, settings: TrainingSettings, cluster: Cluster
    ) -> None:
        self._model = model
        self._batch_size = batch_size
        self._cluster = cluster
        variables = model.trainable_variables
        relative_rate = getattr(model, "relative_rate", lambda variable: 1.0)
        with cluster.strategy.scope():
            self.optimizer = RowAdam(
                [variable.value for variable in variables],
                settings,
                [relative_rate(variable) for variable in variables],
            )
        self._gradients: Callable[..., Any] = self._replica_gradients
        self._apply: Callable[..., None] = self.optimizer.apply
        if cluster.xla:
            self._gradients = tf.function(self._gradients, jit_compile=True, autograph=False)
            self._apply = tf.function(self._apply, jit_compile=True, autograph=False)
        self._executor = _executor_type(model, cluster)
        self._no_sums = tf.zeros(3)  # the loss, the examples, and the requests to stop
        self._sums = self._no_sums
        self.function: Any = None  # the tf.function, from the first call on

    def __call__(
        self,
        batches: tf.distribute.DistributedIterator,
        first_step: int,
        scales: Sequence[float],
        stop: bool = False,
    ) -> None:
        """Takes a step for each of `scales`, which multiply the learning rates.

        There may be at most the cluster's `steps_per_call`. `stop` is passed to the other workers.
        """
        numbered = enumerate(scales, first_step + 1)  # Adam counts its steps from 1
        controls = np.array([[number, scale, stop] for number, scale in numbered], np.float32)
        if self.function is None:
            self.function = self.graph(batches)
        if self._cluster.steps_per_call == 1:
            arguments = next(batches), controls[0], self._sums
        else:
            arguments = batches, controls, self._sums
        with tf.experimental.function_executor_type(self._executor):
            self._sums = self.function(*arguments)

    def take_sums(self) -> Sums:
        """Waits for the device, and returns the sums over the steps since this was last called."""
        loss, examples, stops = self._sums.numpy().tolist()
        self._sums = self._no_sums
        return Sums(loss, examples, stop=stops > 0)

    def graph(self, batches: tf.distribute.DistributedIterator) -> Any:
        """The tf.function that takes steps on such batches."""
        if self._cluster.xla:  # which needs a trace for each shape of batch
            return tf.function(self._one_step, autograph=False)
        sums = tf.TensorSpec([3])
        if self._cluster.steps_per_call == 1:
            signature = [batches.element_spec, tf.TensorSpec([3]), sums]
            return tf.function(self._one_step, input_signature=signature, autograph=False)
        signature = [tf.type_spec_from_value(batches), tf.TensorSpec([None, 3]), sums]
        return tf.function(self._several_steps, input_signature=signature, autograph=False)

    def _several_steps(
        self, batches: tf.distribute.DistributedIterator, controls: Tensor, sums: Tensor
    ) -> Tensor:
        """`controls` is [steps, 3]."""

        def has_more(index: Tensor, sums: Tensor) -> Tensor:
            return index < tf.shape(controls)[0]

        def take_step(index: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
            return index + 1, self._one_step(batches.get_next(), controls[index], sums)

        _, sums = tf.while_loop(has_more, take_step, (0, sums), parallel_iterations=1)
        return sums

    def _one_step(self, batch: Batch, controls: Tensor, sums: Tensor) -> Tensor:
        """`batch` holds each local replica's. `controls` are the step, its scale and `stop`."""
        strategy = self._cluster.strategy
        steps_sums = strategy.run(self._replica_step, (batch, controls))
        return sums + strategy.experimental_local_results(steps_sums)[0]  # all replicas' are equal

    def _replica_step(self, batch: Batch, controls: Tensor) -> Tensor:
        step, scale, stop = tf.unstack(controls)
        loss, examples, gradients = self._gradients(batch)
        sums = tf.stack([loss, examples, stop])
        if self._cluster.replicas > 1:
            sums, *gradients = _summed_over_replicas([sums, *gradients])
        self._apply(gradients, step, scale)
        return sums

    def _replica_gradients(self, batch: Batch) -> tuple[Tensor, Tensor, list[Gradient]]:
        with tf.GradientTape() as tape:
            outputs = self._model(batch, training=True)
            mean_loss = outputs["loss"] / self._batch_size
        return outputs["loss"], outputs["count"], tape.gradient(mean_loss, self.optimizer.variables)


def batch_spec(batch: Arrays) -> dict[str, tf.TensorSpec]:
    """Any sizes on every axis, so that one trace serves all batches."""
    return {name: tf.TensorSpec([None] * array.ndim, array.dtype) for name, array in batch.items()}


def traced(function: Callable[[Any], Any], batch: Arrays) -> Callable[[Arrays], Any]:
    """`function` as one graph for all batches like `batch`, whatever their sizes."""
    graph = tf.function(function, input_signature=[batch_spec(batch)], autograph=False)
    graph.get_concrete_function()
    return graph


def _executor_type(model: keras.Model, cluster: Cluster) -> str | None:
    """Products that each fill the CPU only hinder one another when they run side by side."""
    on_one_cpu = cluster.replicas == 1 and not tf.config.list_logical_devices("GPU")
    if on_one_cpu and not cluster.xla and getattr(model, "few_large_operations", False):
        return "SINGLE_THREADED_EXECUTOR"
    return None


def _summed_over_replicas(values: list[Gradient]) -> list[Gradient]:
    """Dense values are added in one exchange. Sparse ones are joined, and stay sparse."""
    replica = tf.distribute.get_replica_context()
    dense = {index: value for index, value in enumerate(values) if isinstance(value, tf.Tensor)}
    summed = replica.all_reduce("SUM", dense)
    for index, value in enumerate(values):
        if isinstance(value, tf.IndexedSlices):
            slices = replica.all_gather(value.values, axis=0)
            indices = replica.all_gather(value.indices, axis=0)
            summed[index] = tf.IndexedSlices(slices, indices, value.dense_shape)
    return [summed.get(index) for index in range(len(values))]
