"""The context encoder as a SavedModel, which needs only TensorFlow."""

import tensorflow as tf

from common.nn.tensors import Tensor
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.layout import TextRows
from wsd_tag.vocabulary import UNKNOWN


def write_saved_model(embedder: Embedder, path: str) -> None:
    """Both signatures return "embeddings" [targets, context_size].

    "serving_default" takes the four arrays of `TextRows`. "embed_tokens" takes a sentence for each
    target, as `tokens` [targets, tokens] padded with "", and `first` and `last` [targets].
    """
    module = tf.Module()
    module.weights = [variable.value for variable in embedder.encoder.variables]
    words = tf.constant(embedder.vocabulary.words)
    numbered = tf.lookup.KeyValueTensorInitializer(words, tf.range(len(words)))
    module.vocabulary = tf.lookup.StaticHashTable(numbered, UNKNOWN)

    def serve(tokens: Tensor, sentences: Tensor, first: Tensor, last: Tensor) -> dict[str, Tensor]:
        rows: TextRows = {"tokens": tokens, "sentences": sentences, "first": first, "last": last}
        batch = embedder.encoder.inputs(rows, embedder.settings.window)
        return {"embeddings": embedder.encoder(batch)}

    def embed_tokens(tokens: Tensor, first: Tensor, last: Tensor) -> dict[str, Tensor]:
        ids = module.vocabulary.lookup(tf.strings.lower(tokens, "utf-8"))
        in_sentence = tf.cast(tokens != "", tf.int32)
        return serve(ids, in_sentence, first[:, None], last[:, None])

    numbers = tf.TensorSpec([None, None], tf.int32)
    strings = tf.TensorSpec([None, None], tf.string)
    positions = tf.TensorSpec([None], tf.int32)
    module.serve = tf.function(serve, [numbers] * 4, autograph=False)
    module.embed_tokens = tf.function(
        embed_tokens, [strings, positions, positions], autograph=False
    )
    signatures = {"serving_default": module.serve, "embed_tokens": module.embed_tokens}
    tf.saved_model.save(module, path, signatures)
