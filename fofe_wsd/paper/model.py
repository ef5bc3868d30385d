"""The pseudo language model (section 3.1): a context encoder, and a head that names the target."""

import dataclasses
from typing import Any, Self

import keras
from keras import ops

from common.nn.table import RowTable
from fofe_wsd.encoding import Fofe
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.arrays import Arrays


@keras.saving.register_keras_serializable("fofe_wsd")
class ContextEncoder(keras.Model):
    """Maps a batch to context embeddings [targets, context_size], the held-out layer's values.

    A batch holds tokens, sentences, first and last, as `codes` describes them. If it has chosen
    [targets], only those of the R × T targets go on through the network.
    """

    few_large_operations = True

    def __init__(self, settings: FofeSettings, vocabulary: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings, self.vocabulary = settings, vocabulary
        policy, width = {"dtype": self.dtype_policy}, settings.embedding_size
        self.embedding = RowTable(
            vocabulary,
            width,
            keras.initializers.RandomNormal(stddev=0.1),
            given=settings.freeze_embeddings,
            name="embedding",
            **policy,
        )
        self.reader, self._read_width, sizes = self._reader()
        self.stack = [
            keras.layers.Dense(size, "relu", name=f"hidden_{number}", **policy)
            for number, size in enumerate(sizes)
        ]
        if settings.projection:
            self.stack.append(keras.layers.Dense(width, name="projection", **policy))

    def _reader(self) -> tuple[Any, int, tuple[int, ...]]:
        """The layer that reads the context, its width, and the sizes of the layers after it."""
        s = self.settings
        fofe = Fofe(s.forgetting_factors, s.order, s.window, dtype=self.dtype_policy)
        return fofe, fofe.codes * s.embedding_size, s.hidden_sizes

    def inputs(self, batch: Arrays, static: bool = False) -> Arrays:
        """The batch as `call` takes it. With `static`, its shapes don't depend on the text."""
        return batch

    def build(self, batch_shape: Any = None) -> None:
        self.embedding.build(None)
        width = self._read_width
        for layer in self.stack:
            layer.build((None, width))
            width = layer.units

    def call(self, batch: dict[str, Any]) -> Any:
        values = self._read(self.embedding(batch["tokens"]), batch)
        for layer in self.stack:
            values = layer(values)
        return values

    def _read(self, embeddings: Any, batch: dict[str, Any]) -> Any:
        codes = self.reader(embeddings, batch["sentences"], batch["first"], batch["last"])
        codes = ops.reshape(codes, (-1, self._read_width))
        return ops.take(codes, batch["chosen"], axis=0) if "chosen" in batch else codes

    def get_config(self) -> dict[str, Any]:
        settings = dataclasses.asdict(self.settings)
        return {**super().get_config(), "settings": settings, "vocabulary": self.vocabulary}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "settings": FofeSettings.from_values(config["settings"])})


class PseudoLanguageModel(keras.Model):
    """Predicts each target from its context embedding, by a sampled softmax.

    Beside the encoder's arrays, a batch holds the right words as labels [targets]; the shared draws
    [negatives]; for both, as NAME_log_expected, the logarithm of how often the word is expected
    among the draws; and real [targets], which is false for padding.
    """

    def __init__(self, encoder: keras.Model, words: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.encoder, self.words = encoder, words
        self.few_large_operations = encoder.few_large_operations
        width = encoder.settings.context_size
        self.word_vectors = RowTable(words, width, name="word_vectors", dtype=self.dtype_policy)
        self.word_biases = RowTable(words, 1, name="word_biases", dtype="float32")

    def build(self, batch_shape: Any = None) -> None:
        for layer in (self.encoder, self.word_vectors, self.word_biases):
            if not layer.built:
                layer.build(None)

    def call(self, batch: dict[str, Any], training: bool = False) -> dict[str, Any]:
        """Returns the "loss" summed over "count" targets."""
        contexts = self.encoder(batch)
        labels, draws = batch["labels"], batch["draws"]
        biases = [
            self.word_biases(batch[name])[:, 0] - batch[f"{name}_log_expected"]
            for name in ("labels", "draws")
        ]
        right = ops.sum(ops.cast(contexts * self.word_vectors(labels), "float32"), -1) + biases[0]
        drawn = ops.cast(ops.matmul(contexts, ops.transpose(self.word_vectors(draws))), "float32")
        drawn = ops.where(ops.equal(labels[:, None], draws), -1e9, drawn + biases[1])
        losses = ops.softplus(ops.logsumexp(drawn, -1) - right)
        real = ops.cast(batch["real"], "float32")
        return {"loss": ops.sum(losses * real), "count": ops.sum(real)}

    def get_config(self) -> dict[str, Any]:
        encoder = keras.saving.serialize_keras_object(self.encoder)
        return {**super().get_config(), "encoder": encoder, "words": self.words}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        encoder = keras.saving.deserialize_keras_object(config["encoder"])
        return cls(**{**config, "encoder": encoder})
