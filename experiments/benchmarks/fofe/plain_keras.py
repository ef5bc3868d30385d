"""The pseudo language model as the paper leads one to write it, from stock layers."""

import itertools
from typing import Any

import keras
import tensorflow as tf
from keras import layers, ops

from experiments.benchmarks.fofe.workload import text_batches
from experiments.benchmarks.keras_fit import fit_rates
from experiments.benchmarks.workloads import Workload
from fofe_wsd.encoding import Fofe
from fofe_wsd.paper.settings import FofeSettings


class PlainFofe(keras.Model):
    """Returns each target's loss. Keras has no FOFE layer, so this borrows ours."""

    def __init__(self, settings: FofeSettings, words: int) -> None:
        super().__init__()
        self.negatives, self.words = settings.negatives, words
        self.embedding = layers.Embedding(words, settings.embedding_size)
        self.fofe = Fofe(settings.forgetting_factors, settings.order, settings.window)
        self.hidden = keras.Sequential([layers.Dense(n, "relu") for n in settings.hidden_sizes])
        self.word_vectors = self.add_weight((words, settings.hidden_sizes[-1]), "zeros")
        self.word_biases = self.add_weight((words,), "zeros")

    def call(self, batch: dict[str, Any]) -> Any:
        vectors = self.embedding(batch["tokens"])
        codes = self.fofe(vectors, batch["sentences"], batch["first"], batch["last"])
        contexts = self.hidden(ops.reshape(codes, (-1, codes.shape[-1])))
        labels = ops.cast(batch["labels"][:, None], "int64")
        tables = self.word_vectors.value, self.word_biases.value
        return tf.nn.sampled_softmax_loss(*tables, labels, contexts, self.negatives, self.words)


def fofe(workload: Workload) -> dict[str, Any]:
    batches = text_batches(workload)
    model = PlainFofe(batches.settings, batches.words)
    steps = map(batches.training, itertools.count())
    return {"train": fit_rates(workload, model, steps, batches.settings.batch_size, steps=1)}
