"""HCAN as the paper leads one to write it, from stock layers."""

from typing import Any

import keras
from keras import layers, ops

from experiments.benchmarks.hcan.workload import PAPER_BATCH, hcan_inputs, paper_batches
from experiments.benchmarks.keras_fit import fit_rates
from experiments.benchmarks.workloads import Workload
from hcan.paper.batches import TrainingBatches
from hcan.paper.settings import HcanSettings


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


def hcan(workload: Workload) -> dict[str, Any]:
    settings, task, vectors = hcan_inputs(workload)
    batches = TrainingBatches(settings, task, vectors, 0)
    model = PlainHcan(settings, *batches.features.table_sizes)
    return {"train": fit_rates(workload, model, paper_batches(batches), PAPER_BATCH, steps=6)}
