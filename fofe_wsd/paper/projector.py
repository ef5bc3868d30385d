"""One word's instances as the classifiers see them, for TensorBoard's projector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fofe_wsd.paper.system import FofeSystem
from wsd_tag.errors import WsdError
from wsd_tag.instances import encode
from wsd_tag.records import Sentence

_SHOWN_WORDS = 8  # on each side of the target


class Points(NamedTuple):
    lemma: str  # as the inventory spells it
    vectors: np.ndarray  # [points, context_size], whose products are the classifiers' similarities
    senses: list[str]  # each one's first label, or "unlabelled"
    contexts: list[str]


def lemma_points(
    system: FofeSystem, sentences: Sequence[Sentence], lemma: str, most: int
) -> Points:
    """The first `most` instances of `lemma` in `sentences`."""
    lemma = "_".join(lemma.lower().split())
    found = []
    for sentence in sentences:
        for target in sentence.targets:
            if target.lemma == lemma and system.inventory.senses(lemma, target.pos):
                found.append(sentence._replace(targets=(target,)))
    found = found[:most]
    if not found:
        raise WsdError(f"--lemma={lemma}: not both in the corpus and in the inventory")

    instances = encode(found, system.embedder.vocabulary, system.inventory)
    embeddings = system.embedder.embed(instances, np.arange(len(found)))
    vectors = system.classifiers.metric.unit_vectors(embeddings, instances.word)
    senses = [target.senses[0] if target.senses else "unlabelled" for target in instances.targets]
    return Points(lemma, vectors, senses, [_context(sentence) for sentence in found])


def _context(sentence: Sentence) -> str:
    position = sentence.targets[0].position
    start = max(0, position - _SHOWN_WORDS)
    return " ".join(sentence.words[start : position + _SHOWN_WORDS + 1])
