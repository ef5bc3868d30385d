"""Both models as the papers lead one to write them: stock layers, `fit`, stock Adam, float32."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from common.training.step import batch_spec
from experiments.benchmarks.workloads import PAPER_BATCH, WINDOWS, Workload, paper_batches
from fofe_wsd.encoding import Fofe
from fofe_wsd.paper.settings import FofeSettings
from hcan.paper.batches import TrainingBatches
from hcan.paper.settings import HcanSettings
from wsd_tag.arrays import Arrays


class PlainHcan(keras.Model):
    """Returns each instance's loss. B instances, N senses, n and m tokens."""

    def __init__(self, settings: HcanSettings, vocabulary: int, senses: int, words: int) -> None:
        super().__init__()
        self.reach, widths = (
            settings.context_words,
            (settings.embedding_size, 2 * settings.lstm_size),
        )
        self.embedding = layers.Embedding(vocabulary, widths[0], trainable=False)
        self.input_dropout = layers.Dropout(settings.input_dropout)
        self.lstm = layers.Bidirectional(layers.LSTM(settings.lstm_size, return_sequences=True))
        # Keras 3.16's recurrent layers obey a mask, but drop it with a warning unless told this.
        for layer in (self.lstm, self.lstm.forward_layer, self.lstm.backward_layer):
            layer.supports_masking = True
        self.dropout = layers.Dropout(settings.dropout)
        self.similarities = [layers.Dense(width, use_bias=False) for width in widths]
        self.distance_bias = layers.Embedding(2 * self.reach + 1, 2)
        self.transfer = layers.Dense(widths[1], "tanh")
        self.projections = layers.Embedding(senses, widths[1] + 1)
        self.mixtures = layers.Embedding(words, 1)
        self.rank_bias = settings.rank_bias + settings.prediction_rank_bias
        self.word_scale = settings.word_scale
        self.output_dropout = layers.Dropout(settings.output_dropout)
        self.balance = self.add_weight((), "zeros")

    def encode(self, tokens: Any, training: bool) -> tuple[Any, Any]:
        vectors = self.input_dropout(self.embedding(tokens), training=training)
        return vectors, self.dropout(self.lstm(vectors, mask=tokens > 0), training=training)

    def call(self, batch: dict[str, Any], training: bool = False) -> Any:
        context, gloss = batch["context_tokens"][:, 0], batch["gloss_tokens"]
        size, senses, m = ops.shape(gloss)
        in_context, in_gloss = ops.cast(context > 0, "float32"), ops.cast(gloss > 0, "float32")
        is_sense = in_gloss[..., 0]
        bias = self.distance_bias(batch["distances"][:, 0] + self.reach)
        levels = zip(
            self.encode(context, training),
            self.encode(ops.reshape(gloss, (-1, m)), training),
            strict=True,
        )
        betas, contexts = [], []
        for level, (c, g) in enumerate(levels):
            g = ops.reshape(g, (size, senses, m, g.shape[-1]))
            a = ops.einsum("bnd,bsmd->bsnm", self.similarities[level](c), g)
            nearness = bias[..., level] - 1e9 * (1 - in_context)
            over_context = ops.softmax(a + nearness[:, None, :, None], 2)
            over_gloss = ops.softmax(a - 1e9 * (1 - in_gloss[:, :, None]), 3)
            c = ops.einsum(
                "bsn,bnd->bsd", ops.einsum("bsnm,bsm->bsn", over_context, _shares(in_gloss)), c
            )
            g = ops.einsum(
                "bsm,bsmd->bsd", ops.einsum("bsnm,bn->bsm", over_gloss, ops.softmax(nearness)), g
            )
            betas.append(ops.sum(c * g, -1))
            contexts.append(ops.einsum("bs,bsd->bd", _shares(is_sense), c))
        alpha, weight = ops.sigmoid(self.balance), ops.sigmoid(self.mixtures(batch["word_rows"]))
        own = self.projections(batch["sense_rows"])
        merged = self.output_dropout(self.transfer(contexts[0]) + contexts[1], training=training)
        nu = ops.einsum("bsd,bd->bs", own[..., :-1], merged) + own[..., -1]
        scores = (
            weight * (alpha * self.word_scale * betas[0] + (1 - alpha) * betas[1])
            + (1 - weight) * nu
        )
        scores -= self.rank_bias * ops.log1p(ops.cast(ops.arange(senses), "float32"))
        scores -= 1e9 * (1 - is_sense)
        right = ops.where(batch["gold"][:, 0], scores, -1e9)
        return ops.logsumexp(scores, -1) - ops.logsumexp(right, -1)


def _shares(mask: Any) -> Any:
    return mask / ops.maximum(ops.sum(mask, -1, keepdims=True), 1)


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


def _fit_rates(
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


def hcan(workload: Workload) -> dict[str, Any]:
    settings, task, vectors = workload.hcan()
    batches = TrainingBatches(settings, task, vectors, 0)
    model = PlainHcan(settings, *batches.features.table_sizes)
    return {"train": _fit_rates(workload, model, paper_batches(batches), PAPER_BATCH, steps=6)}


def fofe(workload: Workload) -> dict[str, Any]:
    batches = workload.fofe()
    model = PlainFofe(batches.settings, batches.words)
    steps = map(batches.training, itertools.count())
    return {"train": _fit_rates(workload, model, steps, batches.settings.batch_size, steps=1)}
