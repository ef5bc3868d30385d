"""Times a model under Keras's `fit`, with stock Adam."""

import itertools
import time
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from common.training.step import batch_spec
from experiments.benchmarks.workloads import WINDOWS, Workload
from wsd_tag.arrays import Arrays


def fit_rates(
    workload: Workload, model: keras.Model, batches: Iterator[Arrays], size: int, steps: int
) -> list[float]:
    """Examples a second in each window. The model returns a loss for each of `size` examples.

    It is one call of `fit`, with an epoch of `steps` for each window and one more to warm up.
    """
    first_batch = next(batches)
    model(first_batch)  # builds it
    model.compile(keras.optimizers.Adam(1e-4), loss=lambda _, losses: losses)
    unused_labels = np.zeros(size)
    dataset = tf.data.Dataset.from_generator(
        lambda: ((batch, unused_labels) for batch in batches),
        output_signature=(batch_spec(first_batch), tf.TensorSpec([size])),
    )
    epoch_ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: epoch_ends.append(time.perf_counter())
    )
    windows = 1 if workload.sample else WINDOWS
    model.fit(
        dataset.prefetch(2),
        epochs=1 + windows,
        steps_per_epoch=steps,
        callbacks=[clock],
        shuffle=False,
        verbose=0,
    )
    return [steps * size / (end - start) for start, end in itertools.pairwise(epoch_ends)]
