"""A run folder's context encoder, for use in other programs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from common.resources import load
from common.startup import undisturbed
from common.training.batching import mapped
from common.training.folder import VOCABULARY, RunFolder
from common.training.settings import PrecisionSettings
from fofe_wsd.paper.backend import needs_static
from fofe_wsd.paper.embedder import ENCODERS, Embedder
from fofe_wsd.paper.layout import TextRows, positions_around
from fofe_wsd.paper.stored import run_settings
from wsd_tag.arrays import unpack_lines
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import PADDING, Vocabulary, pieces_of

type Folder = str | os.PathLike[str]
type GivenSentence = Sentence | str | tuple[str, str] | tuple[Sequence[str], int]
type Corpus = str | os.PathLike[str] | Iterable[GivenSentence]


@undisturbed()
def keras_model(folder: Folder, precision: str = "float32") -> keras.Model:
    """The context encoder. It maps a batch of `dataset` to [targets, context_size]."""
    checked = PrecisionSettings(precision).precision
    return Embedder.load(RunFolder(folder, writable=False), checked).encoder


def dataset(folder: Folder, corpus: Corpus, batch_size: int = 256) -> tf.data.Dataset:
    """The targets of `corpus`, in order, as batches for `keras_model(folder)`.

    `corpus` is a corpus's name or path, or a list of sentences. Each of those is one of:

    - a text and a word of it, whose first occurrence is the target;
    - a list of words and the position of the target among them;
    - a text, every token of which is a target;
    - a `Sentence` record.
    """
    if batch_size < 1:
        raise WsdError(f"batch_size={batch_size}: must be at least 1")
    run = RunFolder(folder, writable=False)
    settings = run_settings(run)
    vocabulary = Vocabulary(unpack_lines(run.read_arrays(VOCABULARY)["words"]))
    token_ids, bounds = _end_to_end(_tokenised(corpus), vocabulary)
    inputs = ENCODERS[settings.encoder].inputs

    def batch_of(own_bounds: Tensor) -> TextRows:
        rows = _rows_around(token_ids, own_bounds, settings.window)
        return inputs(rows, settings.window, needs_static())

    return mapped(tf.data.Dataset.from_tensor_slices(bounds).batch(batch_size), batch_of)


def context_embeddings(folder: Folder, corpus: Corpus) -> np.ndarray:
    """The float32 embeddings [targets, context_size] of what `dataset` takes as a `corpus`."""
    batches = dataset(folder, corpus)
    model = keras_model(folder)
    if batches.cardinality() == 0:
        return np.zeros((0, model.settings.context_size), np.float32)
    return model.predict(batches, verbose=0)


class _Tokenised(NamedTuple):
    tokens: list[str]
    spans: list[tuple[int, int]]  # each target's first and last token


def _tokenised(corpus: Corpus) -> Iterator[_Tokenised]:
    if isinstance(corpus, str | os.PathLike):
        corpus = load.corpus(os.fspath(corpus)).value
    for number, sentence in enumerate(corpus):
        place = f"sentence {number}"
        match sentence:
            case Sentence():
                positions = [target.position for target in sentence.targets]
                yield _with_targets_at(sentence.words, positions, place)
            case str():
                tokens = tokenize(sentence)
                yield _Tokenised(tokens, [(at, at) for at in range(len(tokens))])
            case tuple([str(text), str(word)]):  # a list of two strings is more likely two words
                yield _with_target_word(text, word, place)
            case [[*words], int() | np.integer() as position] if _are_strings(words):
                yield _with_targets_at(words, [int(position)], place)
            case _:
                raise WsdError(f"{place}: must be a text, (text, word) or (words, position)")


def _are_strings(items: Iterable[object]) -> bool:
    return all(isinstance(item, str) for item in items)


def _with_targets_at(words: Sequence[str], positions: Sequence[int], place: str) -> _Tokenised:
    tokens: list[str] = []
    word_spans = []
    for word in words:
        first = len(tokens)
        tokens += pieces_of(word)
        word_spans.append((first, len(tokens) - 1))
    for position in positions:
        if not 0 <= position < len(words):
            raise WsdError(f"{place}: has {len(words)} words, so none at position {position}")
    return _Tokenised(tokens, [word_spans[position] for position in positions])


def _with_target_word(text: str, word: str, place: str) -> _Tokenised:
    tokens, wanted = tokenize(text), tokenize(word)
    for first in range(len(tokens)):
        if wanted and tokens[first : first + len(wanted)] == wanted:
            return _Tokenised(tokens, [(first, first + len(wanted) - 1)])
    raise WsdError(f"{place}: doesn't have the word {word!r}")


def _end_to_end(
    sentences: Iterable[_Tokenised], vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """All the tokens' ids, and bounds [targets, 4] among them.

    Those are the target's first and last token, and its sentence's start and end.
    """
    token_ids: list[int] = []
    bounds = []
    for tokens, spans in sentences:
        start = len(token_ids)
        token_ids += vocabulary.ids(tokens)
        bounds += [(start + first, start + last, start, len(token_ids)) for first, last in spans]
    return np.array(token_ids, np.int32), np.array(bounds, np.int32).reshape(-1, 4)


def _rows_around(token_ids: Tensor, bounds: Tensor, window: int) -> TextRows:
    """Gives each target a row of its own, in whose middle it takes one token."""
    first, last, start, end = tf.unstack(bounds, axis=1)
    positions = positions_around(first, last, window)
    in_sentence = (positions >= start[:, None]) & (positions < end[:, None])
    tokens = tf.gather(token_ids, tf.where(in_sentence, positions, 0))
    middle = tf.fill([tf.shape(bounds)[0], 1], window)
    return {
        "tokens": tf.where(in_sentence, tokens, PADDING),
        "sentences": tf.cast(in_sentence, tf.int32),
        "first": middle,
        "last": middle,
    }
