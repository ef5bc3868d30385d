"""What the training loop needs from a kind of model."""

import abc

import keras
import tensorflow as tf

from common.training.batching import Share
from wsd_tag.arrays import Arrays


class Job(abc.ABC):
    """A model with its training data and its development data.

    `model(batch, training=True)` returns the "loss", summed over "count" examples, both in
    float32. A model may also have:

    - `few_large_operations = True`, if each of its operations can fill a CPU;
    - `relative_rate(variable)`, which multiplies that variable's learning rate.
    """

    model: keras.Model
    batch_size: int  # examples in a usual step, over all replicas
    steps_per_epoch: int

    @property
    def kept_model(self) -> keras.Model:
        """The part of `model` that prediction needs, and so weights.npz holds."""
        return self.model

    @abc.abstractmethod
    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        """Maps step numbers, in int64, to one replica's batches, which are dictionaries.

        A batch depends on nothing but its step, the share and the seed.
        """

    @abc.abstractmethod
    def evaluate(self) -> dict[str, float]:
        """The development "f1" and "loss", and any other figures worth plotting."""

    def fixed_files(self) -> dict[str, Arrays]:
        """What prediction needs beside the weights, by file name."""
        return {}

    def batch_of(self, step: int, share: Share | None = None) -> Arrays:
        """One batch, to look at."""
        steps = tf.data.Dataset.range(step, step + 1)
        return next(self.dataset(steps, share or Share()).as_numpy_iterator())
