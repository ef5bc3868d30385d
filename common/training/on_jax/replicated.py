"""A job's model in the form that `fit` trains, and the dataset that feeds it.

`DataParallel` splits every array along its first axis. That would break a batch, in which some
arrays belong to the whole step and others are packed. So each device's `Share` is made as a batch
of its own, and those are stacked along a new first axis.
"""

import contextlib
from collections.abc import Iterator
from typing import Any, TypedDict

import jax
import jax.numpy as jnp
import keras
import numpy as np
import tensorflow as tf
from jax.sharding import PartitionSpec

from common.nn.table import RowTable
from common.nn.tensors import Tensor
from common.training.batching import Share, mapped
from common.training.job import Job
from common.training.on_jax.optimizer import PureRowAdam
from common.training.schedule import rate_scale
from common.training.settings import TrainingSettings

# The values of the trainable, untrainable, optimiser's and metrics' variables, as `fit` has them.
type State = tuple[list[Tensor], list[Tensor], list[Tensor], list[Tensor]]


class StackedStep(TypedDict):
    shares: dict[str, Tensor]  # each array of a batch, as [replicas, ...]
    step: Tensor  # [replicas], all the same; it counts from 1
    scale: Tensor  # [replicas], all the same; it multiplies the learning rates


def stacked_steps(
    job: Job, steps: range, replicas: int, settings: TrainingSettings
) -> tf.data.Dataset:
    """A `StackedStep` for each of `steps`, which go on to the end of the run."""
    numbers = tf.data.Dataset.range(steps.start, steps.stop)
    scales = np.array([rate_scale(step, steps.stop, settings) for step in steps], np.float32)
    shares = [job.dataset(numbers, Share(own, replicas, static=True)) for own in range(replicas)]

    def stacked(number: Tensor, scale: Tensor, *batches: dict[str, Tensor]) -> StackedStep:
        return {
            "shares": {name: tf.stack([batch[name] for batch in batches]) for name in batches[0]},
            "step": tf.fill([replicas], tf.cast(number + 1, tf.float32)),
            "scale": tf.fill([replicas], scale),
        }

    together = tf.data.Dataset.zip(numbers, tf.data.Dataset.from_tensor_slices(scales), *shares)
    return mapped(together, stacked).prefetch(tf.data.AUTOTUNE)


class Replicated(keras.Model):
    """Runs the job's model on each device's share. Make it in the scope of a `DataParallel`.

    As on TensorFlow, the summed loss is divided by the nominal batch size.
    """

    def __init__(self, job: Job, settings: TrainingSettings) -> None:
        super().__init__(name="replicated")
        self.model = job.model
        self._batch_size = job.batch_size
        distribution = keras.distribution.distribution()
        self._mesh = distribution.device_mesh.backend_mesh
        self._axis = distribution.batch_dim_name
        # Keras waits for whatever a step logs, so the sums stay on the devices until taken.
        self._sums = self.add_weight((2,), "zeros", "float32", trainable=False, name="sums")
        self.compile(PureRowAdam(job.model, settings), jit_compile=True, auto_scale_loss=False)

    def take_sums(self) -> tuple[float, float]:
        """The loss and the number of examples, over the steps since the last call."""
        loss, examples = self._sums.numpy().tolist()
        self._sums.assign(np.zeros(2, np.float32))
        return loss, examples

    def _get_unbuilt_components(self) -> tuple[bool, ...]:
        """Every variable exists, so `fit` needn't call this model to build it."""
        return False, False, False, False

    def train_step(self, state: State, data: StackedStep) -> tuple[dict[str, Tensor], State]:
        weights, untrained, optimizer_state, metrics = state
        earlier_sums, *fixed = untrained  # Keras lists a layer's own variables first
        whole = PartitionSpec()
        split = PartitionSpec(self._axis)
        on_every_device = jax.shard_map(
            self._device_step,
            mesh=self._mesh,
            in_specs=(whole, whole, split),
            out_specs=whole,
            check_vma=False,  # or else the loop of Keras's LSTM is refused
        )
        sums, gradients, indices_read = on_every_device(weights, fixed, data["shares"])
        weights, optimizer_state = self.optimizer.updated(
            weights, optimizer_state, gradients, indices_read, data["step"][0], data["scale"][0]
        )
        return {}, (weights, [earlier_sums + sums, *fixed], optimizer_state, metrics)

    def _device_step(
        self, weights: list[Tensor], fixed: list[Tensor], share: dict[str, Tensor]
    ) -> tuple[Tensor, list[Tensor], dict[int, Tensor]]:
        """From one device's share, as [1, ...], to the results of all the devices together.

        Those are the loss and the count as [2], the gradients, and the indices read of each table.
        """
        batch = {name: array[0] for name, array in share.items()}

        def mean_loss(weights: list[Tensor]) -> tuple[Tensor, Any]:
            with _noted_reads(self.model) as reads:
                outputs, _ = self.model.stateless_call(weights, fixed, batch, training=True)
            sums = jnp.stack([outputs["loss"], outputs["count"]])
            return outputs["loss"] / self._batch_size, (sums, reads)

        gradients, (sums, reads) = jax.grad(mean_loss, has_aux=True)(weights)
        indices_read = {
            place: jax.lax.all_gather(jnp.concatenate(indices), self._axis, tiled=True)
            for place, indices in reads.items()
        }
        return jax.lax.psum(sums, self._axis), jax.lax.psum(gradients, self._axis), indices_read


@contextlib.contextmanager
def _noted_reads(model: keras.Model) -> Iterator[dict[int, list[Tensor]]]:
    """Notes the indices that each trainable table is asked for, by its place among the weights.

    On TensorFlow a table's gradient names them, but on JAX it is dense.
    """
    places = {id(weight): place for place, weight in enumerate(model.trainable_variables)}
    reads: dict[int, list[Tensor]] = {}

    def note_reads_of(table: RowTable) -> None:
        def call(indices: Tensor) -> Tensor:
            reads.setdefault(places[id(table.table)], []).append(jnp.ravel(indices))
            return type(table).call(table, indices)

        table.__dict__["call"] = call

    tables = [
        layer
        for layer in model._flatten_layers()
        if isinstance(layer, RowTable) and id(layer.table) in places
    ]
    for table in tables:
        note_reads_of(table)
    try:
        yield reads
    finally:
        for table in tables:
            del table.__dict__["call"]
