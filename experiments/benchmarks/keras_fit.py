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
    """One call of `fit`, with an epoch of `steps` for each window; the first warms up."""
    first = next(batches)
    model(first)
    model.compile(keras.optimizers.Adam(1e-4), loss=lambda _, losses: losses)
    signature = (batch_spec(first), tf.TensorSpec([size]))
    data = tf.data.Dataset.from_generator(
        lambda: ((batch, np.zeros(size)) for batch in batches), output_signature=signature
    )
    marks: list[float] = []
    clock = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: marks.append(time.perf_counter())
    )
    epochs = 2 if workload.sample else WINDOWS + 1
    model.fit(
        data.prefetch(2),
        epochs=epochs,
        steps_per_epoch=steps,
        callbacks=[clock],
        shuffle=False,
        verbose=0,
    )
    return [steps * size / (end - start) for start, end in itertools.pairwise(marks)]
