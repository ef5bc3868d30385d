"""What the co-attention looked at for one instance: the paper's Table 1."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy.special import softmax

from common.nn.tensors import Tensor
from hcan.paper.batches import as_tensors, make_batch
from hcan.paper.system import HcanSystem
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, Target
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import PADDING, pieces_of

Shaded = list[tuple[str, float]]  # tokens, with weights that sum to one


class SenseView(NamedTuple):
    key: str
    probability: float
    levels: dict[str, tuple[Shaded, Shaded]]  # by level, the context and the gloss


class Explanation(NamedTuple):
    target: Target
    is_target: list[bool]  # for each context token
    senses: list[SenseView]


def explain(system: HcanSystem, sentence: Sentence, target: Target) -> Explanation:
    settings = system.features.settings
    inventory = system.inventory
    if not settings.attended_levels:
        raise WsdError(f"--model={settings.model} has no attention to show")
    instances = system.encode([sentence._replace(targets=(target,))])
    if not instances.targets:
        raise WsdError(f"{target.id}: the inventory has no {target.lemma} ({target.pos})")
    senses = inventory.senses(target.lemma, target.pos)
    tables = as_tensors(system.features.tables(instances))
    batch = make_batch(tables, tf.constant([[0]]), len(senses), settings.context_words)
    probabilities = softmax(_only(system.model(batch)["scores"]))
    attended = system.model.attend(batch)

    distances = _only(batch["distances"])[_only(batch["context_tokens"]) != PADDING]
    tokens = [token for word in sentence.words for token in pieces_of(word)]
    start = instances.first[0] + distances[0]
    context = tokens[start : start + len(distances)]
    views = []
    for rank, sense in enumerate(senses):
        gloss = tokenize(inventory.definition(sense))
        levels = {
            level: (
                _shaded(context, _only(pair.context_weights)[rank]),
                _shaded(gloss, _only(pair.gloss_weights)[rank]),
            )
            for level, pair in attended.items()
        }
        views.append(SenseView(inventory.keys[sense], float(probabilities[rank]), levels))
    return Explanation(target, (distances == 0).tolist(), views)


def _only(tensor: Tensor) -> np.ndarray:
    """The part of the one instance of the one group."""
    return np.asarray(tensor)[0, 0]


def _shaded(tokens: list[str], weights: np.ndarray) -> Shaded:
    return list(zip(tokens, (weights / weights.sum()).tolist(), strict=False))
