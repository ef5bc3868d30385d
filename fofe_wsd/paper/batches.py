"""Pre-training batches: any step's, straight from the token file."""

import math

import numpy as np
import tensorflow as tf

from common.nn.tensors import Tensor
from common.text.stream import TokenStream
from common.training.batching import Share, mapped, step_seed
from fofe_wsd.paper.blocks import BlockOrder
from fofe_wsd.paper.layout import PretrainingBatch
from fofe_wsd.paper.sampling import WordSampler
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.errors import WsdError
from wsd_tag.indexing import ceil_div
from wsd_tag.vocabulary import PADDING, UNKNOWN, Vocabulary

_MOST_ROW_TARGETS = 32
_TARGET_STREAM, _NEGATIVE_STREAM = 0, 1  # of a step's random numbers
_HELD_OUT_SEED = 0


def frequent_words(stream: TokenStream, count: int) -> list[str]:
    commonest = np.argsort(-stream.counts, kind="stable")[:count]
    return [stream.words[id] for id in commonest.tolist() if stream.counts[id] > 0]


class TextBatches:
    """The text is cut into blocks. A row is a block, with a window's margin on either side.

    The first `words` ids of `vocabulary` can be predicted. Only an epoch's plan and the reads of
    the file run in Python.
    """

    def __init__(
        self,
        stream: TokenStream,
        vocabulary: Vocabulary,
        words: int,
        settings: FofeSettings,
        seed: int,
    ) -> None:
        self.stream = stream
        self.words = words
        self.settings = settings
        self._seed = seed
        self._row_targets = math.gcd(settings.batch_size, _MOST_ROW_TARGETS)
        self._rows = settings.batch_size // self._row_targets
        self._block_size = round(self._row_targets / settings.targets_kept)

        blocks = ceil_div(stream.size, self._block_size)
        if blocks < 2:
            raise WsdError(f"--text: {stream.size} tokens are too few to train on")
        self._order = BlockOrder(blocks, seed)
        self.steps_per_epoch = ceil_div(self._order.training, self._rows)

        # For each of the stream's ids, the vocabulary's.
        self._token_ids = np.array([PADDING, *vocabulary.ids(stream.words[1:])], np.int32)
        labels = self._labels(self._token_ids).numpy()
        counts = np.bincount(labels, stream.counts, minlength=words)
        self._skips_tokens = self._block_size > self._row_targets
        self.sampler = WordSampler(counts, settings, self._skips_tokens)

    def training(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        """Maps step numbers to one replica's `PretrainingBatch`."""

        def batch_of(step: Tensor) -> PretrainingBatch:
            epoch = step // self.steps_per_epoch
            slots = share.slots(self._rows)
            places, is_real = self._places(step % self.steps_per_epoch, slots, self._order.training)
            blocks = self._order.training_blocks(places, epoch)
            return self._batch(blocks, is_real, slots, self._seed, step)

        return mapped(steps, batch_of)

    def held_out(self) -> tf.data.Dataset:
        """Batches whose words are never training targets; the same ones for every seed."""

        def batch_of(number: Tensor) -> PretrainingBatch:
            slots = tf.range(self._rows)
            places, is_real = self._places(number, slots, self._order.held_out)
            blocks = self._order.held_out_blocks(places)
            return self._batch(blocks, is_real, slots, _HELD_OUT_SEED, number)

        return mapped(tf.data.Dataset.range(ceil_div(self._order.held_out, self._rows)), batch_of)

    def _places(self, number: Tensor, slots: Tensor, blocks: int) -> tuple[Tensor, Tensor]:
        """Where the rows `slots` of the batch `number` stand in a pass over so many `blocks`.

        Also returns whether each row is real. One that is padding repeats the batch's last real
        row, because Adam moves every table row that a step reads, even without a gradient.
        """
        places = number * self._rows + tf.cast(slots, tf.int64)
        end = tf.minimum((number + 1) * self._rows, blocks)
        return tf.minimum(places, end - 1), places < end

    def _batch(
        self, blocks: Tensor, is_real_row: Tensor, slots: Tensor, seed: int, step: Tensor
    ) -> PretrainingBatch:
        window = self.settings.window
        signed_ids = self._read(blocks)
        tokens = tf.gather(self._token_ids, tf.abs(signed_ids))
        starts_sentence = signed_ids <= 0  # 0 lies beyond the ends of the text
        sentences = tf.cumsum(tf.cast(starts_sentence, tf.int32), axis=1)

        block_labels = self._labels(tokens[:, window:-window])
        picks = self._picks(block_labels, slots, step_seed(seed, step, _TARGET_STREAM))
        positions = picks + window
        labels = tf.reshape(tf.gather(block_labels, picks, batch_dims=1), [-1])
        in_real_row = tf.reshape(tf.broadcast_to(is_real_row[:, None], picks.shape), [-1])
        draws = self.sampler.negatives(step_seed(seed, step, _NEGATIVE_STREAM))
        return {
            "tokens": tokens,
            "sentences": sentences,
            "first": positions,
            "last": positions,
            "labels": labels,
            "labels_log_expected": self.sampler.log_expected(labels),
            "draws": draws,
            "draws_log_expected": self.sampler.log_expected(draws),
            "real": in_real_row & (labels != PADDING),
        }

    def _read(self, blocks: Tensor) -> Tensor:
        """The stream's ids [rows, tokens] in `blocks` and their margins."""
        starts = blocks * self._block_size - self.settings.window
        length = self._block_size + 2 * self.settings.window
        ids = tf.numpy_function(self.stream.read, [starts, length], tf.int32, stateful=False)
        return tf.ensure_shape(ids, [blocks.shape[0], length])

    def _labels(self, tokens: Tensor) -> Tensor:
        """A word that can't be predicted counts as unknown."""
        return tf.where(tokens < self.words, tokens, UNKNOWN)

    def _picks(self, block_labels: Tensor, slots: Tensor, seed: Tensor) -> Tensor:
        """The positions [rows, row targets] of the targets within their blocks."""
        if not self._skips_tokens:
            return tf.broadcast_to(tf.range(self._block_size), block_labels.shape)
        # Drawn for the whole step, so that a row's targets don't depend on its replica.
        noise = tf.random.stateless_uniform([self._rows, self._block_size], seed, dtype=tf.float64)
        own_noise = tf.gather(noise, tf.minimum(slots, self._rows - 1))
        return self.sampler.targets(block_labels, own_noise, self._row_targets)
