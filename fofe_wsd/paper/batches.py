"""Pre-training batches: any step's, straight from the token file."""

import math

import numpy as np

from common.text.stream import TokenStream
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError
from wsd_tag.vocabulary import PADDING, UNKNOWN, Vocabulary

_ROW_TARGETS = 32
_HELD_OUT_BLOCKS = 512  # or a fiftieth of a small text
_SUBSAMPLING = 1e-4  # words more frequent than this are the first to be skipped
_NEGATIVE_POWER = 0.75


def frequent_words(stream: TokenStream, count: int) -> list[str]:
    order = np.argsort(-stream.counts, kind="stable")[:count]
    return [stream.words[id] for id in order.tolist() if stream.counts[id]]


class TextBatches:
    """The text is cut into blocks. A row is a block, with a window's margin on either side.

    An epoch visits the blocks by a stride that is coprime with their number, which needs no memory
    and no state. The first `words` ids of `vocabulary` can be predicted.
    """

    def __init__(
        self,
        stream: TokenStream,
        vocabulary: Vocabulary,
        words: int,
        settings: FofeSettings,
        seed: int,
    ) -> None:
        self.stream, self.settings, self.seed, self.words = stream, settings, seed, words
        self.targets = math.gcd(settings.batch_size, _ROW_TARGETS)
        self.rows = settings.batch_size // self.targets
        self.span = round(self.targets / settings.targets_kept)
        self._blocks = -(-stream.size // self.span)
        if self._blocks < 2:
            raise WsdError(f"--text: {stream.size} tokens are too few to train on")
        self._held_out = max(1, min(_HELD_OUT_BLOCKS, self._blocks // 50))
        self.steps_per_epoch = -(-(self._blocks - self._held_out) // self.rows)

        self._ids = np.array([PADDING, *vocabulary.ids(stream.words[1:])], np.int32)
        counts = np.bincount(self._labels(self._ids), stream.counts, words)
        self._appeal = np.ones(words)
        if self.span > self.targets:
            self._appeal = np.minimum(
                1, np.sqrt(_SUBSAMPLING * stream.size / np.maximum(counts, 1))
            )
        self._appeal[PADDING] = 1e-12
        frequencies = (counts + 0.5) * self._appeal
        self.log_prior = np.log(frequencies / frequencies.sum()).astype(np.float32)
        chances = frequencies**_NEGATIVE_POWER / np.sum(frequencies**_NEGATIVE_POWER)
        self._cumulative = np.cumsum(chances)
        self._log_expected = np.log(settings.negatives * chances).astype(np.float32)

    def training(self, step: int, replica: int = 0, replicas: int = 1) -> Arrays:
        epoch, number = divmod(step, self.steps_per_epoch)
        count = self._blocks - self._held_out
        places = range(number * self.rows, min((number + 1) * self.rows, count))
        shuffled = _strided(places, count, np.random.default_rng([self.seed, 0, epoch]))
        blocks = self._block_numbers([self._held_out + place for place in shuffled])
        share = -(-self.rows // replicas)
        rows = np.arange(replica * share, (replica + 1) * share)
        return self._batch(blocks, rows, np.random.default_rng([self.seed, 1, step]))

    def held_out(self) -> list[Arrays]:
        """Blocks whose words are never training targets; the same ones for every seed."""
        blocks = self._block_numbers(list(range(self._held_out)))
        rng = np.random.default_rng(0)
        parts = [blocks[start : start + self.rows] for start in range(0, len(blocks), self.rows)]
        return [self._batch(part, np.arange(len(part)), rng) for part in parts]

    def _block_numbers(self, places: list[int]) -> np.ndarray:
        return np.array(_strided(places, self._blocks, np.random.default_rng(0)))

    def _labels(self, ids: np.ndarray) -> np.ndarray:
        return np.where(ids < self.words, ids, UNKNOWN)

    def _batch(self, blocks: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Arrays:
        """The `rows` of the step that covers `blocks`; those past its end are padding."""
        window = self.settings.window
        starts = blocks.take(rows, mode="clip") * self.span - window
        signed = self.stream.read(starts, self.span + 2 * window)
        tokens = self._ids[np.abs(signed)]
        labels = self._labels(tokens[:, window:-window])
        # Drawn for the whole step, so that a row's targets don't depend on its replica.
        priorities = rng.random((len(blocks), self.span)).take(rows, 0, mode="clip")
        picks = np.sort(np.argsort(priorities / self._appeal[labels])[:, : self.targets])
        labels = np.take_along_axis(labels, picks, 1)
        draws = np.searchsorted(self._cumulative[:-1], rng.random(self.settings.negatives))
        positions = (picks + window).astype(np.int32)
        return {
            "tokens": tokens,
            "sentences": np.cumsum(signed <= 0, axis=1, dtype=np.int32),
            "first": positions,
            "last": positions,
            "labels": labels.ravel(),
            "draws": draws.astype(np.int32),
            "labels_log_expected": self._log_expected[labels.ravel()],
            "draws_log_expected": self._log_expected[draws],
            "real": ((labels != PADDING) & (rows < len(blocks))[:, None]).ravel(),
        }


def _strided(places: range | list[int], count: int, rng: np.random.Generator) -> list[int]:
    """Where a permutation of range(count), chosen by `rng`, sends `places`."""
    # Near the golden section, any run of consecutive places spreads over the whole range.
    stride = int(count * rng.uniform(0.6175, 0.6185))
    while math.gcd(stride, count) != 1:
        stride += 1
    offset = int(rng.integers(count))
    return [(place * stride + offset) % count for place in places]
