"""The front end as it trains: `wsd_tag`'s network, with its weights and its loss."""

import keras
import numpy as np
from keras import ops

from common.nn.dropouts import dropout_layers, in_turn
from common.nn.losses import gold_set_loss
from common.nn.tensors import Tensor
from fofe_wsd.frontend.labels import LabelledBatch
from fofe_wsd.frontend.settings import FrontEndSettings
from wsd_tag.arrays import Arrays
from wsd_tag.frontend.features import REACH
from wsd_tag.frontend.network import ABSENT, reading_scores

_SHAPE_SIZE = 48
_READING_SIZE = 96


class ReadingModel(keras.Model):
    """`vectors` are the vocabulary's, and don't train. Each of `shape_count` shapes learns one.

    The `sample` says how many clues and facts there are.
    """

    rebuilt_weights = ("tokens_table",)  # from the word vectors

    def __init__(
        self,
        settings: FrontEndSettings,
        vectors: np.ndarray,
        shape_count: int,
        sample: LabelledBatch,
    ) -> None:
        super().__init__(name="frontend", dtype="float32")
        token_size = settings.token_size
        window_size = settings.window_size
        clues, facts = sample["clues"].shape[1], sample["facts"].shape[1]
        weight_shapes = {
            "tokens_table": vectors.shape,
            "shapes_table": (shape_count, _SHAPE_SIZE),
            "token": (vectors.shape[1] + _SHAPE_SIZE + clues, token_size),
            "token_bias": (token_size,),
            "outside": (1, token_size),
            "window": ((2 * REACH + 1) * token_size, window_size),
            "window_bias": (window_size,),
            "first": (window_size, _READING_SIZE),
            "last": (window_size, _READING_SIZE),
            "facts": (facts, _READING_SIZE),
            "score": (_READING_SIZE, 1),
        }
        self.network_weights = {
            name: self.add_weight(shape, trainable=name != "tokens_table", name=name)
            for name, shape in weight_shapes.items()
        }
        self.network_weights["tokens_table"].assign(vectors)
        widths = (token_size, window_size)
        self.dropouts = dropout_layers(settings.dropout, widths, self.dtype_policy)

    def call(self, batch: LabelledBatch, training: bool = False) -> dict[str, Tensor]:
        """The readings' "scores" [R], and the "loss" over the "count" of labelled tokens."""
        dropout = in_turn(self.dropouts, batch["noise"] if training else None)
        weights = {name: weight.value for name, weight in self.network_weights.items()}
        scores = reading_scores(ops, weights, batch, dropout)

        padding = ops.full((1,), ABSENT, dtype="float32")  # what option 0 gets
        by_option = ops.take(ops.concatenate([padding, scores]), batch["options"], axis=0)
        # The scores are log odds against starting no reading, so that choice gets a column of 0.
        logits = ops.pad(by_option, [(0, 0), (1, 0)])
        gold = ops.cast(batch["gold"], "float32")
        loss = ops.sum(gold_set_loss(logits, gold))
        return {"scores": scores, "loss": loss, "count": ops.sum(ops.max(gold, axis=-1))}

    def arrays(self) -> Arrays:
        return {name: weight.numpy() for name, weight in self.network_weights.items()}
