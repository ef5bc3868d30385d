"""CAN^w, CAN^s, HCAN, their ablations and the Bi-LSTM baseline. For axes: `hcan.coattention`."""

import dataclasses
from typing import Any, Self

import keras
from keras import ops

from common.nn.dropout import KeyedDropout
from common.nn.lstm import PackedLstm
from common.nn.table import RowTable
from hcan.coattention import MASKED, CoAttention
from hcan.paper.output import SenseOutput
from hcan.paper.settings import HcanSettings

# The distance bias starts gentle for words, and steep for LSTM states, of which the target's
# already sums up its context.
_SLOPES = {"word": 0.5, "sentence": 2.0}


class Hcan(keras.Model):
    """Scores each context of a group against each of its word's glosses.

    A batch holds, for `encode`:
        tokens [slots], and perhaps sizes [steps] and noise [slots]: the contexts and glosses as
            `common.nn.packing` lays them out, and their dropout keys
    and for the rest:
        context_slots, in_context, distances [G, K, n]
        gloss_slots, in_gloss [G, N, m]; or, where gloss states are already known, gloss_tokens
            [G, N, m] and gloss_states [G, N, m, 2 lstm_size] in place of gloss_slots
        sense_rows [G, N], word_rows [G]: see `SenseOutput`
        rarity [G], from 1 for a word without training instances down to 0
        gold [G, K, N], if the loss is wanted
    """

    few_large_operations = False

    def __init__(
        self, settings: HcanSettings, vocabulary: int, senses: int, words: int, **kwargs: Any
    ) -> None:
        super().__init__(autocast=False, **kwargs)
        self.settings = settings
        self.sizes = {"vocabulary": vocabulary, "senses": senses, "words": words}
        self.steps = max(2 * settings.context_words + 1, settings.gloss_words)
        self.widths = {"word": settings.embedding_size, "sentence": 2 * settings.lstm_size}
        policy = {"dtype": self.dtype_policy}

        self.embedding = RowTable(
            vocabulary, settings.embedding_size, given=True, name="embedding", **policy
        )
        self.input_dropout = KeyedDropout(settings.input_dropout, seed=1, **policy)
        if "sentence" in settings.levels:
            self.lstm = PackedLstm(settings.lstm_size, name="lstm", **policy)
            self.dropout = KeyedDropout(settings.dropout, seed=2, **policy)
        self.attention = {
            level: self._coattention(level) for level in settings.levels if settings.reads_glosses
        }
        if len(settings.levels) == 2:
            uniform = keras.initializers.RandomUniform(-0.1, 0.1)
            self.transfer = keras.layers.Dense(
                self.widths["sentence"],
                "tanh",
                kernel_initializer=uniform,
                bias_initializer=keras.initializers.RandomUniform(-0.1, 0.1),
                name="transfer",
                **policy,
            )
        self.output_dropout = KeyedDropout(settings.output_dropout, seed=3, dtype="float32")
        self.sense_output = SenseOutput(
            senses, words, settings.output_init, name="output", **policy
        )

    def _coattention(self, level: str) -> CoAttention:
        settings, ablation = self.settings, self.settings.ablation
        attends = ablation not in ("no_attention", f"no_{level}_attention")
        return CoAttention(
            pooling=settings.pooling,
            gloss2context=attends and ablation != "no_gloss2context",
            context2gloss=attends and ablation != "no_context2gloss",
            reach=settings.context_words * settings.distance_bias,
            near=settings.near_words_attend,
            identity=settings.word_identity * (level == "word"),
            slope=_SLOPES[level],
            init=settings.similarity_init,
            name=f"{level}_attention",
            dtype=self.dtype_policy,
        )

    def build(self, batch_shape: Any = None) -> None:
        levels, widths = self.settings.levels, self.widths
        self.embedding.build(None)
        self.input_dropout.build((None, widths["word"]))
        if "sentence" in levels:
            self.lstm.build((None, widths["word"]))
            self.dropout.build((None, widths["sentence"]))
        for level, layer in self.attention.items():
            layer.build((None, widths[level]))
        if len(levels) == 2:
            self.transfer.build((None, widths["word"]))
            self.balance = self.add_weight((), "zeros", autocast=False, name="balance")
        self.output_dropout.build((None, widths[levels[-1]]))
        self.sense_output.build(None, (None, widths[levels[-1]]))

    def encode(self, batch: dict[str, Any], training: bool = False) -> dict[str, Any]:
        """Section 3.2: each slot's "word" vector and "sentence" state."""
        tokens, noise = batch["tokens"], batch["noise"] if training else None
        encoded = {"word": self.input_dropout(self.embedding(tokens), noise)}
        if "sentence" in self.settings.levels:
            states = self.lstm(
                encoded["word"], tokens > 0, steps=self.steps, sizes=batch.get("sizes")
            )
            encoded["sentence"] = self.dropout(states, noise)
        return encoded

    def attend(self, batch: dict[str, Any], training: bool = False) -> dict[str, dict[str, Any]]:
        """Equations 9 and 12: what `CoAttention` returns at each level."""
        encoded, attended = self.encode(batch, training), {}
        for level in self.settings.levels:
            if "gloss_slots" in batch:
                gloss = ops.take(encoded[level], batch["gloss_slots"], axis=0)
            elif level == "word":
                gloss = self.embedding(batch["gloss_tokens"])
            else:
                gloss = batch["gloss_states"]
                gloss = ops.reshape(gloss, (*ops.shape(gloss)[:3], self.widths[level]))
            attended[level] = self.attention[level](
                ops.take(encoded[level], batch["context_slots"], axis=0),
                gloss,
                batch["in_context"],
                batch["in_gloss"],
                batch["distances"],
                training=training,
            )
        return attended

    def _matched(self, batch: dict[str, Any], share: Any, training: bool) -> tuple[Any, Any]:
        """μ [G, K, N] and ĉ [G, K, d]. `share` [G, 1, N] averages over a word's senses."""
        similarities, contexts = [], []
        for level, pair in self.attend(batch, training).items():
            c, g = (ops.cast(pair[side], "float32") for side in ("context", "gloss"))
            scale = self.settings.word_scale if level == "word" else 1
            similarities.append(scale * ops.sum(c * g, -1))  # equations 10 and 13
            contexts.append(ops.sum(c * share[..., None], 2))  # equations 11 and 14
        similarity, context = similarities[-1], contexts[-1]
        if len(contexts) == 2:
            alpha = ops.sigmoid(self.balance)
            similarity = alpha * similarities[0] + (1 - alpha) * similarity  # equation 19
            context = context + ops.cast(self.transfer(contexts[0]), "float32")  # equation 20
        return similarity, context

    def _target_states(self, batch: dict[str, Any], training: bool) -> Any:
        """The mean LSTM state over each target's tokens, [G, K, d]."""
        states = ops.take(self.encode(batch, training)["sentence"], batch["context_slots"], axis=0)
        own = ops.cast(ops.equal(batch["distances"], 0) & batch["in_context"], "float32")[..., None]
        return ops.sum(ops.cast(states, "float32") * own, 2) / ops.maximum(ops.sum(own, 2), 1)

    def call(self, batch: dict[str, Any], training: bool = False) -> dict[str, Any]:
        """Returns "scores" [G, K, N] and, given gold, the "loss" summed over "count" instances."""
        is_sense = ops.cast(batch["in_gloss"][:, None, :, 0], "float32")  # [G, 1, N]
        share = is_sense / ops.maximum(ops.sum(is_sense, -1, keepdims=True), 1)
        if self.settings.reads_glosses:
            similarity, context = self._matched(batch, share, training)
        else:
            similarity, context = 0 * is_sense, self._target_states(batch, training)
        if training:  # with the key of each context's first token
            keys = ops.take(batch["noise"], batch["context_slots"][..., 0])
            context = self.output_dropout(context, keys)
        scores = self.sense_output(similarity, context, batch["sense_rows"], batch["word_rows"])
        # A fixed Zipf prior. WordNet's order was counted on SemCor, so a learned one is too steep.
        prior = self.settings.rank_bias + self.settings.prediction_rank_bias * (not training)
        if self.settings.rare_word_bias and not training:
            prior += self.settings.rare_word_bias * batch["rarity"][:, None, None]
        ranks = ops.cumsum(is_sense, -1)
        scores = scores - prior * ops.log(ops.maximum(ranks, 1)) + MASKED * (1 - is_sense)
        if "gold" not in batch:
            return {"scores": scores}

        # Equation 23. Where an instance has several gold senses, their probabilities add.
        gold = ops.cast(batch["gold"], "float32")
        real = ops.max(gold, -1)
        total = ops.logsumexp(scores, -1)
        losses = total - ops.logsumexp(scores + MASKED * (1 - gold), -1)
        if training and self.settings.label_smoothing:
            losses = losses + self.settings.label_smoothing * (total - ops.sum(scores * share, -1))
        return {"scores": scores, "loss": ops.sum(losses * real), "count": ops.sum(real)}

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self.sizes, "settings": dataclasses.asdict(self.settings)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "settings": HcanSettings.from_values(config["settings"])})
