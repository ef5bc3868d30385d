"""How a model reads the tokens of a batch, and ranks the senses of the words found among them."""

import contextlib
import functools
import os
import threading
from typing import NamedTuple

import numpy as np

from wsd_tag.errors import WsdError
from wsd_tag.frontend.choice import Found
from wsd_tag.frontend.lexicon import Lexicon
from wsd_tag.frontend.sentences import sentences_of
from wsd_tag.frontend.text import Tokens
from wsd_tag.glosses.portable import Encoded, PortableSystem, Text
from wsd_tag.instances import Instances, Ranker


class Ranked(NamedTuple):
    """The found words that the model's inventory has."""

    found: Found
    instances: Instances
    probabilities: np.ndarray  # [words, ranks]


def text_of(tokens: Tokens) -> Text:
    bounds = tokens.sentence_bounds
    return Text(tokens.spellings, tokens.spelling, bounds, documents=tokens.owner[bounds[:-1]])


class SentenceReader:
    """For any model. It hands over the records that a corpus is read into."""

    def __init__(self, system: Ranker, lexicon: Lexicon, runs_in_tensorflow: bool) -> None:
        self._system = system
        self._lexicon = lexicon
        self._only_process = os.getpid() if runs_in_tensorflow else None
        stateless = getattr(system, "stateless", False)
        self._turn = contextlib.nullcontext() if stateless else threading.Lock()

    def encoded(self, tokens: Tokens) -> Encoded:
        return Encoded(tokens.spelling)

    def ranked(self, tokens: Tokens, encoded: Encoded, found: Found) -> Ranked:
        if self._only_process not in (None, os.getpid()):
            raise WsdError(
                "this model runs in TensorFlow, which hangs in a forked process; "
                'start workers with multiprocessing.get_context("spawn")'
            )
        with self._turn:
            instances, table = self._system.rank(sentences_of(tokens, found, self._lexicon.words))
        places = np.array([int(target.id) for target in instances.targets], np.int64)
        return Ranked(found.only(places), instances, table)


class ArrayReader:
    """For a portable model. It saves the time of making a record for each word."""

    def __init__(self, system: PortableSystem, lexicon: Lexicon) -> None:
        self._system = system
        self._lexicon = lexicon

    def encoded(self, tokens: Tokens) -> Encoded:
        return self._system.encoded(text_of(tokens))

    def ranked(self, tokens: Tokens, encoded: Encoded, found: Found) -> Ranked:
        found = found.only(self._own_entries[found.entry] >= 0)
        instances = self._instances(tokens, encoded, found, self._own_entries[found.entry])
        scores = self._system.scores_by(
            functools.partial(self._system.encoded_scores, encoded), instances
        )
        table = self._system.probabilities(instances, scores, self._system.calibration)
        return Ranked(found, instances, table)

    def contexts(self, tokens: Tokens, encoded: Encoded, found: Found) -> np.ndarray:
        """[found, width]: the vector of each word in its context, whatever its senses."""
        entries = np.maximum(self._own_entries[found.entry], 0)  # they give the part of speech
        instances = self._instances(tokens, encoded, found, entries)
        return self._system.contexts(encoded, instances, np.arange(len(entries)))

    def _instances(
        self, tokens: Tokens, encoded: Encoded, found: Found, entries: np.ndarray
    ) -> Instances:
        sentences = tokens.sentence[found.first]
        sense_starts = self._system.inventory.word_starts
        return Instances(
            tokens=encoded.ids,
            targets=[],
            first=found.first,
            last=found.last,
            start=tokens.sentence_bounds[sentences],
            end=tokens.sentence_bounds[sentences + 1],
            document=tokens.owner[found.first],
            word=entries,
            first_sense=sense_starts[entries],
            sense_count=sense_starts[entries + 1] - sense_starts[entries],
        )

    @functools.cached_property
    def _own_entries(self) -> np.ndarray:
        """For each of the lexicon's entries, its number in the model's inventory, or -1."""
        inventory = self._system.inventory
        if np.array_equal(inventory.arrays["words"], self._lexicon.packed_words):
            return np.arange(inventory.entry_count)
        return np.array([inventory.word_number(*line.split(" ")) for line in self._lexicon.words])
