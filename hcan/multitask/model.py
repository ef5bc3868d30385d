"""Bi-LSTM + att. + LEX (+ POS). For axes: `hcan.multitask.rows`; d is twice --lstm_size."""

from typing import Any

import keras
from keras import ops

from common.lexicon.tags import UNIVERSAL_TAGS
from common.lexicon.wordnet import LEXICOGRAPHER_FILES
from common.nn.dropout import KeyedDropout
from common.nn.losses import MASKED, gold_set_loss
from common.nn.lstm import PackedLstm
from common.nn.table import RowTable
from common.nn.tensors import Tensor
from hcan.multitask.kind import MultitaskSettings
from hcan.multitask.rows import RowBatch
from hcan.paper.sequences import Slots
from wsd_tag.vocabulary import PADDING

_CLASSES = {"lex": LEXICOGRAPHER_FILES, "pos": len(UNIVERSAL_TAGS)}


class Multitask(keras.Model):
    """`vocabulary` and `senses` are the lengths of its two tables."""

    def __init__(
        self, settings: MultitaskSettings, vocabulary: int, senses: int, **kwargs: Any
    ) -> None:
        super().__init__(name="multitask", autocast=False, **kwargs)
        self.settings = settings
        policy = {"dtype": self.dtype_policy}
        word_size, width = settings.embedding_size, 2 * settings.lstm_size

        self.embedding = RowTable(vocabulary, word_size, given=True, name="embedding", **policy)
        self.input_dropout = KeyedDropout(settings.input_dropout, seed=0, **policy)
        self.embedding.build(None)
        self.input_dropout.build((None, word_size))
        self.lstms, self.dropouts = [], []
        for number in range(settings.layers):
            self.lstms.append(PackedLstm(settings.lstm_size, name="lstm", **policy))
            self.dropouts.append(KeyedDropout(settings.dropout, seed=1 + number, **policy))
            self.lstms[-1].build((None, width if number else word_size))
            self.dropouts[-1].build((None, width))
        self.query = self.add_weight((width, 1), "glorot_uniform", name="query")

        # A sense's table row is its weights and then its bias.
        self.senses = RowTable(senses, 2 * width + 1, name="senses", **policy)
        self.senses.build(None)
        self.heads = {}
        for task in sorted(_CLASSES.keys() & settings.tasks):
            self.heads[task] = keras.layers.Dense(_CLASSES[task], name=task, **policy)
            self.heads[task].build((None, 2 * width))
        self.built = True

    def call(self, batch: RowBatch, training: bool = False) -> dict[str, Tensor]:
        """To "scores" [T, N], and in training the sum of the tasks' losses."""
        states = self._states(batch["tokens"], batch["dropout"] if training else None)
        features = self._with_attention(states, batch["tokens"])  # [R × L, 2 d]
        targets = ops.take(features, batch["places"], axis=0)
        with_ones = ops.concatenate([targets, ops.ones_like(targets[:, :1])], axis=-1)
        if not training:
            prior = self.settings.rank_bias + self.settings.prediction_rank_bias
            return {"scores": self._own_scores(with_ones, batch, prior)}

        losses = self._sense_losses(with_ones, batch)
        if "lex" in self.heads:
            losses += _surprise(self.heads["lex"](targets), batch["files"])
        loss = ops.sum(losses * batch["weights"])
        if "pos" in self.heads:
            tags = ops.reshape(batch["tags"], (-1,))
            tag_losses = _surprise(self.heads["pos"](features), ops.maximum(tags, 0))
            loss += self.settings.pos_weight * ops.sum(ops.where(tags >= 0, tag_losses, 0.0))
        return {"loss": loss, "count": ops.sum(batch["weights"])}

    def _states(self, tokens: Tensor, keys: Tensor | None) -> Tensor:
        """The top layer's, [R, L, d]. Dropout `keys` mean training."""
        slots = Slots([tokens], [self.settings.row_length])
        slot_keys = None if keys is None else slots.pack([keys])
        values = self.input_dropout(self.embedding(slots.tokens), slot_keys)
        for lstm, dropout in zip(self.lstms, self.dropouts, strict=True):
            values = dropout(slots.read_by(lstm, values, training=keys is not None), slot_keys)
        [states] = slots.unpack(values)
        return states

    def _with_attention(self, states: Tensor, tokens: Tensor) -> Tensor:
        """Joins to each state the weighted mean of its row's."""
        relevance = ops.cast(ops.matmul(ops.tanh(states), self.query)[..., 0], "float32")
        weights = ops.softmax(ops.where(ops.not_equal(tokens, PADDING), relevance, MASKED))
        mean = ops.matmul(ops.cast(weights, states.dtype)[:, None], states)  # [R, 1, d]
        joined = ops.concatenate([states, ops.broadcast_to(mean, ops.shape(states))], axis=-1)
        return ops.reshape(joined, (-1, 4 * self.settings.lstm_size))

    def _own_scores(self, targets: Tensor, batch: RowBatch, prior: float) -> Tensor:
        """[T, N], for each target's own senses."""
        vectors = self.senses(batch["sense_indices"])
        scores = ops.cast(ops.matmul(vectors, targets[:, :, None])[..., 0], "float32")
        ranks = ops.cast(ops.arange(1, ops.shape(scores)[1] + 1), "float32")
        return ops.where(batch["is_sense"], scores - prior * ops.log(ranks), MASKED)

    def _sense_losses(self, targets: Tensor, batch: RowBatch) -> Tensor:
        losses = gold_set_loss(
            self._own_scores(targets, batch, self.settings.rank_bias), batch["gold"]
        )
        if self.settings.softmax == "word":
            return losses
        # The word's own senses must also win against all the others.
        vectors = self.senses(ops.arange(1, self.senses.rows))
        every_score = ops.cast(ops.matmul(targets, ops.transpose(vectors)), "float32")
        own_scores = self._own_scores(targets, batch, prior=0.0)
        word_losses = ops.logsumexp(every_score, -1) - ops.logsumexp(own_scores, -1)
        return losses + ops.where(ops.any(batch["gold"], axis=-1), word_losses, 0.0)


def _surprise(logits: Tensor, labels: Tensor) -> Tensor:
    return ops.sparse_categorical_crossentropy(labels, ops.cast(logits, "float32"), True)
