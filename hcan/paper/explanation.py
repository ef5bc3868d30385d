"""What the co-attention looked at for one instance: the paper's Table 1."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hcan.paper.system import HcanSystem
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, Target
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import pieces_of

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
    if not system.features.settings.reads_glosses:
        raise WsdError("--model=bilstm has no attention to show")
    inventory = system.features.inventory
    instances = system.encode([sentence._replace(targets=(target,))])
    if not instances.targets:
        raise WsdError(f"{target.id}: the inventory has no {target.lemma} ({target.pos})")
    senses = inventory.senses(target.lemma, target.pos)
    batch = system.batch(instances, np.zeros((1, 1), np.int64), len(senses))
    probabilities = softmax(np.asarray(system.model(batch)["scores"])[0, 0])
    attended = system.model.attend(batch)

    distances = batch["distances"][batch["in_context"]]
    tokens = [token for word in sentence.words for token in pieces_of(word)]
    context = tokens[instances.first[0] + distances[0] :][: len(distances)]
    views = []
    for rank, sense in enumerate(senses):
        gloss = tokenize(inventory.definition(sense))
        levels = {
            level: (
                _shaded(context, np.asarray(pair["context_weights"])[0, 0, rank]),
                _shaded(gloss, np.asarray(pair["gloss_weights"])[0, 0, rank]),
            )
            for level, pair in attended.items()
        }
        views.append(SenseView(inventory.keys[sense], float(probabilities[rank]), levels))
    return Explanation(target, (distances == 0).tolist(), views)


def _shaded(tokens: list[str], weights: np.ndarray) -> Shaded:
    return list(zip(tokens, (weights / weights.sum()).tolist(), strict=False))
