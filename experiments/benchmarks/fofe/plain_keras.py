"""The pseudo language model as the paper leads one to write it, from stock layers."""

import keras
import tensorflow as tf
from keras import layers, ops

from common.nn.tensors import Tensor
from common.training.devices import dtype_policy
from experiments.benchmarks.fofe.workload import fofe_settings, load_batches
from experiments.benchmarks.keras_fit import fit_rates
from experiments.benchmarks.workloads import Workload
from fofe_wsd.encoding import Fofe
from fofe_wsd.paper.layout import PretrainingBatch
from fofe_wsd.paper.settings import FofeSettings


class PlainFofe(keras.Model):
    """Returns each target's loss. Keras has no FOFE layer, so this borrows ours."""

    def __init__(self, settings: FofeSettings, words: int, policy: str) -> None:
        super().__init__()
        self.negatives = settings.negatives
        self.words = words
        self.embedding = layers.Embedding(words, settings.embedding_size)
        self.fofe = Fofe(settings.forgetting_factors, settings.order, settings.window, dtype=policy)
        self.hidden = [layers.Dense(size, "relu", dtype=policy) for size in settings.hidden_sizes]
        self.word_vectors = self.add_weight((words, settings.hidden_sizes[-1]), "zeros")
        self.word_biases = self.add_weight((words,), "zeros")

    def call(self, batch: PretrainingBatch) -> Tensor:
        targets = {"sentences": batch["sentences"], "first": batch["first"], "last": batch["last"]}
        codes = self.fofe(self.embedding(batch["tokens"]), targets=targets)
        contexts = ops.reshape(codes, (-1, codes.shape[-1]))
        for layer in self.hidden:
            contexts = layer(contexts)
        return tf.nn.sampled_softmax_loss(
            weights=self.word_vectors.value,
            biases=self.word_biases.value,
            labels=ops.cast(batch["labels"][:, None], "int64"),
            inputs=ops.cast(contexts, "float32"),
            num_sampled=self.negatives,
            num_classes=self.words,
        )


def fofe(workload: Workload, precision: str, batches_path: str) -> dict[str, list[float]]:
    settings = fofe_settings(workload)
    batches, words = load_batches(batches_path)
    model = PlainFofe(settings, words, dtype_policy(precision))
    return {"train": fit_rates(workload, model, batches, settings.batch_size, steps=1)}
