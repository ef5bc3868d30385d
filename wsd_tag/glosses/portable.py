"""What the models that run without TensorFlow share. They read a text's tokens as arrays."""

import abc
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wsd_tag.arrays import Arrays
from wsd_tag.compact import Lookup
from wsd_tag.glosses.head import MASKED
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.indexing import joined_ranges
from wsd_tag.instances import Instances
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary

_HEAD_TARGETS = 128  # at a time, so that their senses' vectors stay in the processor's cache


class Text(NamedTuple):
    """Sentences end to end."""

    spellings: Sequence[str]
    tokens: np.ndarray  # places in `spellings`
    sentence_bounds: np.ndarray  # each one's first token, and then the number of tokens
    documents: np.ndarray  # a number for each sentence

    @classmethod
    def of(cls, instances: Instances, spellings: Sequence[str]) -> Self:
        """Sentences without a target run together, in the document of the target before."""
        outer_bounds = [0, len(instances.tokens)]
        bounds = np.unique(np.concatenate([outer_bounds, instances.start, instances.end]))
        targets_so_far = instances.start.searchsorted(bounds[:-1], "right")
        documents = np.concatenate([[-1], instances.document])[targets_so_far]
        return cls(spellings, instances.tokens, bounds, documents)


class Encoded(NamedTuple):
    """What a model makes of a text before it knows the targets."""

    ids: np.ndarray  # for `Instances.tokens`
    states: np.ndarray | None = None  # [tokens, width]


class PortableSystem(GlossSystem):
    """`stored` is as `save_compact` takes or writes it. Its "senses" follow `Candidates`."""

    stateless = True  # so a tagger's threads needn't take turns

    def __init__(self, stored: Arrays, inventory: Inventory, vocabulary: Vocabulary) -> None:
        super().__init__(inventory, vocabulary)
        self.calibration = stored["calibration"]
        self._senses = Lookup(stored, "senses")

    @abc.abstractmethod
    def encoded(self, text: Text) -> Encoded: ...

    @abc.abstractmethod
    def contexts(self, encoded: Encoded, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        """[chosen, the width of a sense's vector]. `chosen` are in ascending order."""

    def ambiguous_scores(
        self, sentences: Sequence[Sentence], instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        return self.encoded_scores(Encoded(instances.tokens), instances, chosen, width)

    def encoded_scores(
        self, encoded: Encoded, instances: Instances, chosen: np.ndarray, width: int
    ) -> np.ndarray:
        """As `ambiguous_scores`."""
        contexts = self.contexts(encoded, instances, chosen)
        first_sense, sense_count = instances.first_sense[chosen], instances.sense_count[chosen]
        targets, senses = joined_ranges(first_sense, first_sense + sense_count)
        rows = self.candidates.sense_rows[senses]
        products = np.empty(len(senses), np.float32)
        bounds = np.cumulative_sum(sense_count, include_initial=True)
        for start in range(0, len(chosen), _HEAD_TARGETS):
            pairs = slice(bounds[start], bounds[min(start + _HEAD_TARGETS, len(chosen))])
            vectors = self._senses[rows[pairs]]
            np.vecdot(contexts.take(targets[pairs], axis=0), vectors, out=products[pairs])
        scores = np.full((len(chosen), width), MASKED, np.float32)
        scores[targets, senses - first_sense[targets]] = products
        return scores
