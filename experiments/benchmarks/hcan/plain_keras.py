"""HCAN as the paper leads one to write it, from stock layers."""

import itertools

import keras
from keras import layers, ops

from common.nn.losses import MASKED
from common.nn.tensors import Tensor
from experiments.benchmarks.hcan.workload import PAPER_BATCH, hcan_inputs, paper_batches
from experiments.benchmarks.keras_fit import fit_rates
from experiments.benchmarks.workloads import Workload
from hcan.paper.inputs import HcanBatch
from hcan.paper.pipeline import TrainingBatches
from hcan.paper.settings import HcanSettings

_STEPS_IN_A_WINDOW = 6


class PlainHcan(keras.Model):
    """Returns each instance's loss. Axes: b instances, s senses, n and m tokens, d features."""

    def __init__(self, settings: HcanSettings, vocabulary: int, senses: int, entries: int) -> None:
        super().__init__()
        self.reach = settings.context_words
        word_width = settings.embedding_size
        state_width = 2 * settings.lstm_size
        self.embedding = layers.Embedding(vocabulary, word_width, trainable=False)
        self.input_dropout = layers.Dropout(settings.input_dropout)
        self.lstm = layers.Bidirectional(layers.LSTM(settings.lstm_size, return_sequences=True))
        # Keras 3.16's recurrent layers obey a mask, but drop it with a warning unless told this.
        for layer in (self.lstm, self.lstm.forward_layer, self.lstm.backward_layer):
            layer.supports_masking = True
        self.dropout = layers.Dropout(settings.dropout)
        self.similarities = [
            layers.Dense(width, use_bias=False) for width in (word_width, state_width)
        ]
        self.distance_bias = layers.Embedding(2 * self.reach + 1, 2)
        self.transfer = layers.Dense(state_width, "tanh")
        self.projections = layers.Embedding(senses, state_width + 1)
        self.mixtures = layers.Embedding(entries, 1)
        self.rank_bias = settings.rank_bias + settings.prediction_rank_bias
        self.word_scale = settings.word_scale
        self.output_dropout = layers.Dropout(settings.output_dropout)
        self.balance = self.add_weight((), "zeros")

    def encode(self, tokens: Tensor, training: bool) -> tuple[Tensor, Tensor]:
        """The word level and the sentence level."""
        vectors = self.input_dropout(self.embedding(tokens), training=training)
        states = self.lstm(vectors, mask=tokens > 0)
        return vectors, self.dropout(states, training=training)

    def coattend(
        self, level: int, context: Tensor, gloss: Tensor, nearness: Tensor, in_gloss: Tensor
    ) -> tuple[Tensor, Tensor]:
        """c and g, each [b, s, d]."""
        similarity = ops.einsum("bnd,bsmd->bsnm", self.similarities[level](context), gloss)
        over_context = ops.softmax(similarity + nearness[:, None, :, None], 2)
        over_gloss = ops.softmax(similarity + MASKED * (1 - in_gloss[:, :, None]), 3)
        context_weights = ops.einsum("bsnm,bsm->bsn", over_context, _shares(in_gloss))
        gloss_weights = ops.einsum("bsnm,bn->bsm", over_gloss, ops.softmax(nearness))
        c = ops.einsum("bsn,bnd->bsd", context_weights, context)
        g = ops.einsum("bsm,bsmd->bsd", gloss_weights, gloss)
        return c, g

    def call(self, batch: HcanBatch, training: bool = False) -> Tensor:
        context_tokens = batch["context_tokens"][:, 0]
        gloss_tokens = batch["gloss_tokens"]
        size, senses, m = ops.shape(gloss_tokens)
        in_context = ops.cast(context_tokens > 0, "float32")
        in_gloss = ops.cast(gloss_tokens > 0, "float32")
        is_sense = in_gloss[..., 0]
        bias = self.distance_bias(batch["distances"][:, 0] + self.reach)
        contexts = self.encode(context_tokens, training)
        glosses = self.encode(ops.reshape(gloss_tokens, (-1, m)), training)

        betas = []
        summaries = []
        for level, (context, gloss) in enumerate(zip(contexts, glosses, strict=True)):
            gloss = ops.reshape(gloss, (size, senses, m, gloss.shape[-1]))
            nearness = bias[..., level] + MASKED * (1 - in_context)
            c, g = self.coattend(level, context, gloss, nearness, in_gloss)
            betas.append(ops.sum(c * g, -1))
            summaries.append(ops.einsum("bs,bsd->bd", _shares(is_sense), c))

        alpha = ops.sigmoid(self.balance)
        mu = alpha * self.word_scale * betas[0] + (1 - alpha) * betas[1]
        merged = self.output_dropout(self.transfer(summaries[0]) + summaries[1], training=training)
        projections = self.projections(batch["sense_indices"])
        nu = ops.einsum("bsd,bd->bs", projections[..., :-1], merged) + projections[..., -1]
        mixture = ops.sigmoid(self.mixtures(batch["entry_indices"]))
        scores = mixture * mu + (1 - mixture) * nu
        scores -= self.rank_bias * ops.log1p(ops.cast(ops.arange(senses), "float32"))
        scores += MASKED * (1 - is_sense)
        right = ops.where(batch["gold"][:, 0], scores, MASKED)
        return ops.logsumexp(scores, -1) - ops.logsumexp(right, -1)


def _shares(mask: Tensor) -> Tensor:
    return mask / ops.maximum(ops.sum(mask, -1, keepdims=True), 1)


def hcan(workload: Workload) -> dict[str, list[float]]:
    batches = TrainingBatches(*hcan_inputs(workload), seed=0)
    model = PlainHcan(batches.features.settings, *batches.features.words.table_sizes)
    source = itertools.cycle(paper_batches(batches, count=50))
    return {"train": fit_rates(workload, model, source, PAPER_BATCH, _STEPS_IN_A_WINDOW)}
