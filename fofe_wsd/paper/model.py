"""The pseudo language model (section 3.1): a context encoder, and a head that names the target."""

import dataclasses
from typing import Any, Self

import keras
from keras import ops

from common.nn.losses import MASKED
from common.nn.table import RowTable
from common.nn.tensors import Tensor
from fofe_wsd.encoding import Fofe
from fofe_wsd.paper.layout import PretrainingBatch, TextRows
from fofe_wsd.paper.settings import FofeSettings

_EMBEDDING_DEVIATION = 0.1  # at the start


@keras.saving.register_keras_serializable("fofe_wsd")
class ContextEncoder(keras.Model):
    """Maps `TextRows` to context embeddings [targets, context_size], the held-out layer's values.

    A `blank` one starts from zeros, which saves time where stored weights will replace them.
    """

    few_large_operations = True

    def __init__(
        self, settings: FofeSettings, vocabulary: int, blank: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.settings = settings
        self.vocabulary = vocabulary
        self.embedding = RowTable(
            vocabulary,
            settings.embedding_size,
            "zeros" if blank else keras.initializers.RandomNormal(stddev=_EMBEDDING_DEVIATION),
            given=settings.freeze_embeddings,
            name="embedding",
            dtype=self.dtype_policy,
        )
        self.reader = self._make_reader()
        options = {
            "kernel_initializer": "zeros" if blank else "glorot_uniform",
            "dtype": self.dtype_policy,
        }
        self.stack = [
            keras.layers.Dense(size, "relu", name=f"hidden_{number}", **options)
            for number, size in enumerate(self._dense_sizes())
        ]
        if settings.projection:
            projection = keras.layers.Dense(settings.embedding_size, name="projection", **options)
            self.stack.append(projection)

    def build(self, batch_shape: Any = None) -> None:
        self.embedding.build(None)
        self.reader.build((None, None, self.settings.embedding_size))
        width = self._read_width()
        for layer in self.stack:
            layer.build((None, width))
            width = layer.units

    def call(self, batch: TextRows) -> Tensor:
        values = self._read(batch)
        for layer in self.stack:
            values = layer(values)
        return values

    # The LSTM baseline replaces the next five methods.

    @staticmethod
    def inputs[Batch: TextRows](batch: Batch, window: int, static: bool = False) -> Batch:
        """The input pipeline's last step. With `static`, no shape depends on the text."""
        return batch

    def _make_reader(self) -> keras.Layer:
        settings = self.settings
        return Fofe(
            settings.forgetting_factors, settings.order, settings.window, dtype=self.dtype_policy
        )

    def _read(self, batch: TextRows) -> Tensor:
        """Each target's left and right codes, as [targets, codes × embedding_size]."""
        targets = {"sentences": batch["sentences"], "first": batch["first"], "last": batch["last"]}
        codes = self.reader(self.embedding(batch["tokens"]), targets=targets)
        codes = ops.reshape(codes, (-1, self._read_width()))
        if "chosen" in batch:
            return ops.take(codes, batch["chosen"], axis=0)
        return codes

    def _read_width(self) -> int:
        return self.reader.codes * self.settings.embedding_size

    def _dense_sizes(self) -> tuple[int, ...]:
        return self.settings.hidden_sizes

    def get_config(self) -> dict[str, Any]:
        settings = dataclasses.asdict(self.settings)
        return super().get_config() | {"settings": settings, "vocabulary": self.vocabulary}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        options = dict(config)
        settings = FofeSettings.from_values(options.pop("settings"))
        return cls(settings, **options)


@keras.saving.register_keras_serializable("fofe_wsd")
class PseudoLanguageModel(keras.Model):
    """Predicts each target, one of the first `words` ids, by a sampled softmax."""

    def __init__(self, encoder: ContextEncoder, words: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.encoder = encoder
        self.words = words
        self.few_large_operations = encoder.few_large_operations
        width = encoder.settings.context_size
        self.word_vectors = RowTable(words, width, name="word_vectors", dtype=self.dtype_policy)
        self.word_biases = RowTable(words, 1, name="word_biases", dtype="float32")

    def build(self, batch_shape: Any = None) -> None:
        for layer in (self.encoder, self.word_vectors, self.word_biases):
            if not layer.built:
                layer.build(None)

    def call(self, batch: PretrainingBatch, training: bool = False) -> dict[str, Tensor]:
        """Returns the "loss" summed over "count" targets."""
        contexts = self.encoder(batch)  # [targets, context_size]
        labels, draws = batch["labels"], batch["draws"]

        products = ops.cast(contexts * self.word_vectors(labels), "float32")
        label_biases = self._biases(labels, batch["labels_log_expected"])
        label_scores = ops.sum(products, axis=-1) + label_biases  # [targets]

        matches = ops.matmul(contexts, ops.transpose(self.word_vectors(draws)))
        draw_biases = self._biases(draws, batch["draws_log_expected"])
        draw_scores = ops.cast(matches, "float32") + draw_biases  # [targets, negatives]
        is_label = ops.equal(labels[:, None], draws)
        draw_scores = ops.where(is_label, MASKED, draw_scores)

        # Minus the logarithm of the label's share of a softmax over it and the draws.
        losses = ops.softplus(ops.logsumexp(draw_scores, axis=-1) - label_scores)
        real = ops.cast(batch["real"], "float32")
        return {"loss": ops.sum(losses * real), "count": ops.sum(real)}

    def _biases(self, words: Tensor, log_expected: Tensor) -> Tensor:
        """They make up for some words being drawn more often than others."""
        return self.word_biases(words)[:, 0] - log_expected

    def get_config(self) -> dict[str, Any]:
        encoder = keras.saving.serialize_keras_object(self.encoder)
        return super().get_config() | {"encoder": encoder, "words": self.words}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        options = dict(config)
        encoder = keras.saving.deserialize_keras_object(options.pop("encoder"))
        return cls(encoder, **options)
