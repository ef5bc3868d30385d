"""CAN^w, CAN^s, HCAN, their ablations and the Bi-LSTM baseline. For axes: `hcan.paper.inputs`."""

import dataclasses
import typing
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import keras
from keras import ops

from common.nn.dropout import KeyedDropout
from common.nn.losses import MASKED, gold_set_loss
from common.nn.lstm import PackedLstm
from common.nn.table import RowTable
from common.nn.tensors import Tensor
from hcan.coattention import Attended, CoAttention
from hcan.paper.inputs import HcanBatch, HcanOutputs
from hcan.paper.output import SenseOutput
from hcan.paper.sequences import Slots
from hcan.paper.settings import HcanSettings
from wsd_tag.vocabulary import PADDING

# The distance bias starts gentle for words, and steep for LSTM states, of which the target's
# already sums up its context.
_SLOPES = {"word": 0.5, "sentence": 2.0}


class Encoded(NamedTuple):
    """One level's vectors. Those at padding mean nothing."""

    context: Tensor  # [G, K, n, d]
    gloss: Tensor  # [G, N, m, d], or None for a model that reads no gloss


class Matched(NamedTuple):
    """What the output layer takes, in float32."""

    similarity: Tensor  # μ [G, K, N]
    context: Tensor  # ĉ [G, K, d], where d is the width of the last level


@keras.saving.register_keras_serializable("hcan")
class Hcan(keras.Model):
    """Scores each context of a group against each of its entry's glosses.

    A variant overrides `match` or a step of it, makes its own layers in `build`, and annotates
    `settings` with its class. `vocabulary`, `senses` and `entries` are the three tables' lengths.
    """

    settings: HcanSettings

    def __init__(
        self, settings: HcanSettings, vocabulary: int, senses: int, entries: int, **kwargs: Any
    ) -> None:
        super().__init__(autocast=False, **kwargs)
        self.settings = settings
        self.table_sizes = {"vocabulary": vocabulary, "senses": senses, "entries": entries}
        self.widths = {"word": settings.embedding_size, "sentence": 2 * settings.lstm_size}
        policy = self.dtype_policy

        # Checkpoints hold the weights in the order of these layers.
        self.embedding = RowTable(
            vocabulary, settings.embedding_size, given=True, name="embedding", dtype=policy
        )
        self.input_dropout = KeyedDropout(settings.input_dropout, seed=1, dtype=policy)
        if "sentence" in settings.levels:
            self.lstm = PackedLstm(settings.lstm_size, name="lstm", dtype=policy)
            self.dropout = KeyedDropout(settings.dropout, seed=2, dtype=policy)
        self.attention = {level: self._coattention(level) for level in settings.attended_levels}
        if settings.is_hierarchical:
            self.transfer = keras.layers.Dense(
                self.widths["sentence"],
                "tanh",
                kernel_initializer=keras.initializers.RandomUniform(-0.1, 0.1),
                bias_initializer=keras.initializers.RandomUniform(-0.1, 0.1),
                name="transfer",
                dtype=policy,
            )
        self.output_dropout = KeyedDropout(settings.output_dropout, seed=3, dtype="float32")
        self.sense_output = SenseOutput(
            senses, entries, settings.output_init, name="output", dtype=policy
        )

    def _coattention(self, level: str) -> CoAttention:
        settings = self.settings
        attends = settings.ablation not in ("no_attention", f"no_{level}_attention")
        return CoAttention(
            pooling=settings.pooling,
            gloss2context=attends and settings.ablation != "no_gloss2context",
            context2gloss=attends and settings.ablation != "no_context2gloss",
            reach=settings.context_words if settings.distance_bias else 0,
            near=settings.near_words_attend,
            identity=settings.word_identity if level == "word" else 0.0,
            slope=_SLOPES[level],
            init=settings.similarity_init,
            name=f"{level}_attention",
            dtype=self.dtype_policy,
        )

    def build(self, batch_shape: Any = None) -> None:
        word_shape = (None, self.widths["word"])
        output_shape = (None, self.widths[self.settings.levels[-1]])
        self.embedding.build(None)
        self.input_dropout.build(word_shape)
        if "sentence" in self.settings.levels:
            self.lstm.build(word_shape)
            self.dropout.build((None, self.widths["sentence"]))
        for level, layer in self.attention.items():
            tokens_shape = (None, None, self.widths[level])
            layer.build(tokens_shape, tokens_shape)
        if self.settings.is_hierarchical:
            self.transfer.build(word_shape)
            self.balance = self.add_weight((), "zeros", autocast=False, name="balance")
        self.output_dropout.build(output_shape)
        self.sense_output.build(None, output_shape)

    def call(self, batch: HcanBatch, training: bool = False) -> HcanOutputs:
        similarity, context = self.match(batch, training)
        if training:  # with the key of each context's first token
            context = self.output_dropout(context, batch["context_dropout"][:, :, 0])
        scores = self.sense_output(
            similarity, context, batch["sense_indices"], batch["entry_indices"]
        )
        scores = scores + self._rank_prior(batch, training)
        scores = ops.where(is_sense(batch)[:, None], scores, MASKED)
        if "gold" not in batch:
            return HcanOutputs(scores=scores)

        is_labelled = ops.any(batch["gold"], axis=-1)
        losses = gold_set_loss(scores, batch["gold"])  # equation 23
        if training and self.settings.label_smoothing:
            losses = losses + self.settings.label_smoothing * _mean_surprise(scores, batch)
        loss = ops.sum(ops.where(is_labelled, losses, 0.0))
        count = ops.sum(ops.cast(is_labelled, "float32"))
        return HcanOutputs(scores=scores, loss=loss, count=count)

    def probabilities(self, batch: HcanBatch, scores: Tensor) -> Tensor:
        """ŷ [G, K, N]. By --unseen_words, an entry unseen in training may take its first sense."""
        probabilities = ops.softmax(scores)
        if self.settings.unseen_words != "first_sense":
            return probabilities
        first_sense = ops.cast(ops.equal(ops.arange(ops.shape(scores)[2]), 0), "float32")
        is_seen = (batch["entry_indices"] > 0)[:, None, None]
        return ops.where(is_seen, probabilities, first_sense)

    # Section 3.2: the input embedding layer.

    def encode(self, batch: HcanBatch, training: bool = False) -> dict[str, Encoded]:
        """By level: the "word" vectors and the "sentence" states."""
        settings = self.settings
        texts = [batch["context_tokens"]]
        lengths = [2 * settings.context_words + 1]
        keys = [batch["context_dropout"]] if training else []
        if not settings.reads_glosses:
            levels = self.embed(texts, lengths, keys)
            return {level: Encoded(context, None) for level, [context] in levels.items()}
        if "gloss_states" in batch:
            levels = self.embed(texts, lengths, keys)
            known = {
                "word": self.embedding(batch["gloss_tokens"]),
                "sentence": batch["gloss_states"],
            }
            return {level: Encoded(context, known[level]) for level, [context] in levels.items()}
        texts.append(batch["gloss_tokens"])
        lengths.append(settings.gloss_words)
        if training:
            keys.append(batch["gloss_dropout"])
        return {level: Encoded(*pair) for level, pair in self.embed(texts, lengths, keys).items()}

    def embed(
        self, texts: Sequence[Tensor], lengths: Sequence[int], keys: Sequence[Tensor] = ()
    ) -> dict[str, list[Tensor]]:
        """By level, each text's vectors [..., length, d]. Dropout `keys` mean training."""
        slots = Slots(texts, lengths)
        slot_keys = slots.pack(keys) if keys else None
        vectors = {"word": self.input_dropout(self.embedding(slots.tokens), slot_keys)}
        if "sentence" in self.settings.levels:
            states = self._lstm_states(slots, vectors["word"], training=bool(keys))
            vectors["sentence"] = self.dropout(states, slot_keys)
        return {level: slots.unpack(vectors[level]) for level in self.settings.levels}

    def _lstm_states(self, slots: Slots, vectors: Tensor, training: bool) -> Tensor:
        if training or slots.sizes is None:
            return slots.read_by(self.lstm, vectors, training)
        # Without dropout, the slots of one token have the same vector.
        tokens, indices = slots.distinct_tokens()
        used = ops.not_equal(tokens, PADDING)
        return self.lstm(
            self.embedding(tokens), used, steps=slots.steps, sizes=slots.sizes, indices=indices
        )

    # Section 3.3: the co-attention layer.

    def attend(self, batch: HcanBatch, training: bool = False) -> dict[str, Attended]:
        """Equations 9 and 12, by level."""
        attended = {}
        for level, encoded in self.encode(batch, training).items():
            outputs = self.attention[level](
                encoded.context,
                encoded.gloss,
                context_mask=ops.not_equal(batch["context_tokens"], PADDING),
                gloss_mask=ops.not_equal(batch["gloss_tokens"], PADDING),
                distances=batch["distances"],
                return_attention_scores=True,
                training=training,
            )
            attended[level] = Attended(*outputs)
        return attended

    def match(self, batch: HcanBatch, training: bool = False) -> Matched:
        """Everything between the tokens and the output layer."""
        if not self.settings.reads_glosses:
            states = self.encode(batch, training)["sentence"].context
            no_similarity = ops.zeros_like(sense_shares(batch))
            return Matched(no_similarity, target_state(states, batch))

        levels = self.match_levels(batch, training)
        if not self.settings.is_hierarchical:
            return levels[self.settings.levels[0]]  # equations 15 and 17

        word, sentence = levels["word"], levels["sentence"]
        alpha = self.word_share(levels, batch, training)
        similarity = alpha * word.similarity + (1 - alpha) * sentence.similarity  # equation 19
        context = ops.cast(self.transfer(word.context), "float32") + sentence.context  # equation 20
        return Matched(similarity, context)

    def match_levels(self, batch: HcanBatch, training: bool = False) -> dict[str, Matched]:
        """Each level's own μ and ĉ."""
        levels = {}
        for level, attended in self.attend(batch, training).items():
            c = ops.cast(attended.context, "float32")
            g = ops.cast(attended.gloss, "float32")
            similarity = ops.sum(c * g, axis=-1)  # equations 10 and 13
            if level == "word":
                similarity = self.settings.word_scale * similarity
            context = ops.sum(c * sense_shares(batch)[..., None], axis=2)  # equations 11 and 14
            levels[level] = Matched(similarity, context)
        return levels

    def word_share(self, levels: dict[str, Matched], batch: HcanBatch, training: bool) -> Tensor:
        """α of equation 19: one number here, but anything that broadcasts to [G, K, N] will do."""
        return ops.sigmoid(self.balance)

    def _rank_prior(self, batch: HcanBatch, training: bool) -> Tensor:
        """A fixed Zipf prior. A learned one is too steep, as SemCor gave WordNet its order."""
        settings = self.settings
        strength = settings.rank_bias
        if not training:
            strength += settings.prediction_rank_bias
            strength += settings.rare_word_bias * batch["rarity"][:, None, None]
        ranks = ops.arange(1, ops.shape(batch["gloss_tokens"])[1] + 1)
        return -strength * ops.log(ops.cast(ranks, "float32"))

    def get_config(self) -> dict[str, Any]:
        settings = dataclasses.asdict(self.settings)
        return {**super().get_config(), **self.table_sizes, "settings": settings}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        settings_class = typing.get_type_hints(cls)["settings"]
        return cls(**{**config, "settings": settings_class.from_values(config["settings"])})


def is_sense(batch: HcanBatch) -> Tensor:
    """[G, N], false for padding."""
    return ops.not_equal(batch["gloss_tokens"][:, :, 0], PADDING)


def sense_shares(batch: HcanBatch) -> Tensor:
    """[G, 1, N]: the weights of a mean over each entry's senses."""
    return _shares(is_sense(batch))[:, None]


def target_state(states: Tensor, batch: HcanBatch) -> Tensor:
    """The mean of `states` [G, K, n, d] over each target's own tokens: [G, K, d], in float32."""
    is_real = ops.not_equal(batch["context_tokens"], PADDING)
    is_target = ops.logical_and(ops.equal(batch["distances"], 0), is_real)
    return ops.sum(ops.cast(states, "float32") * _shares(is_target)[..., None], axis=2)


def _shares(marks: Tensor) -> Tensor:
    """Equal weights for the marked places of the last axis, which sum to one."""
    ones = ops.cast(marks, "float32")
    return ones / ops.maximum(ops.sum(ones, axis=-1, keepdims=True), 1)


def _mean_surprise(scores: Tensor, batch: HcanBatch) -> Tensor:
    """The loss of label smoothing, [G, K]: the mean of -log p over an entry's senses."""
    return ops.logsumexp(scores, axis=-1) - ops.sum(scores * sense_shares(batch), axis=-1)
