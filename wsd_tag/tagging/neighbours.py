"""The FOFE paper's classifier, the nearest neighbours by cosine, with votes that fade smoothly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wsd_tag.tagging.words import Label, Sense

_TEMPERATURE = 0.1  # a neighbour whose cosine is lower by this has 1/e of the vote
_SENSE_WEIGHT = 0.5  # of the base model's probabilities, beside the context vector
_ANCHOR_LEAD = (
    0.08  # added to an anchor's cosine, as a gloss is less like a text than an example is
)
_SAME_CONTEXT = 0.98  # from this cosine on, a word is taken to be the example itself
_SAME_CONTEXT_ODDS = 20


class Context(NamedTuple):
    vector: np.ndarray
    usual_senses: Sequence[Sense]  # the base model's; none if it finds no word here


class Classifier:
    """For one lemma. An anchor votes for whatever the base model says of the word in question."""

    def __init__(
        self, examples: Sequence[Context], labels: Sequence[Label], anchors: Sequence[Context]
    ) -> None:
        contexts = [*examples, *anchors]
        keys = dict.fromkeys(sense.sense_key for own in contexts for sense in own.usual_senses)
        self._columns = {key: column for column, key in enumerate(keys)}
        self._points = np.array([self._point(context) for context in contexts])
        self._labels = labels

    def examples_like(self, context: Context) -> np.ndarray:
        """The places of the examples whose context is just this one."""
        vectors = self._points[: len(self._labels), : len(context.vector)]
        cosines = vectors @ _direction(context.vector) * np.hypot(1, _SENSE_WEIGHT)
        return np.flatnonzero(cosines >= _SAME_CONTEXT)

    def probabilities(self, context: Context) -> dict[Label | None, float]:
        """None stands for no word at all."""
        cosines = self._points @ self._point(context)
        example_count = len(self._labels)
        cosines[example_count:] += _ANCHOR_LEAD
        votes = np.exp(cosines / _TEMPERATURE)
        # So a correction holds, and a later one overrules it.
        votes[self.examples_like(context)[-1:]] += _SAME_CONTEXT_ODDS * votes.sum()
        votes /= votes.sum()

        usual_share = float(votes[example_count:].sum())
        probabilities: dict[Label | None, float] = {}
        if usual_share:
            for sense in context.usual_senses:
                probabilities[sense.label] = usual_share * sense.probability
            probabilities = probabilities or {None: usual_share}
        for label, vote in zip(self._labels, votes.tolist(), strict=False):
            probabilities[label] = probabilities.get(label, 0) + vote
        return probabilities

    def _point(self, context: Context) -> np.ndarray:
        """Of length 1. Its last part has the square roots of the usual senses' probabilities."""
        shares = np.zeros(len(self._columns) + 1)  # the last is for any other answer
        for sense in context.usual_senses:
            shares[self._columns.get(sense.sense_key, -1)] += sense.probability
        shares[-1] += not context.usual_senses
        point = np.append(_direction(context.vector), _SENSE_WEIGHT * np.sqrt(shares))
        return point / np.hypot(1, _SENSE_WEIGHT)


def _direction(vector: np.ndarray) -> np.ndarray:
    return vector / max(np.linalg.norm(vector), 1e-9)
