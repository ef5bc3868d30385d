"""Each system's figures, in the form that `experiments.score --json` prints."""

import itertools
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

import wsd_tag
from common.files import fingerprint
from common.formats.comparison import Comparison
from common.scoring import breakdown, credit_for, score, sense_f1s
from experiments.contest.bootstrap import RESAMPLES, interval, paired_p_value
from experiments.contest.familiarity import Familiarity
from wsd_tag.records import Answers

_FAMILIARITY_NAMES = {
    Familiarity.MOST_FREQUENT: "most frequent sense",
    Familiarity.RARER: "rarer sense",
    Familiarity.NEW_SENSE: "unseen sense",
    Familiarity.NEW_WORD: "unseen word",
}


class Figure(TypedDict):
    """In per cent. All systems but the first are tested against the first."""

    value: float
    interval: tuple[float, float]
    difference: NotRequired[float]
    p: NotRequired[float]


class Standing(TypedDict):
    name: str
    f1: Figure
    macro_f1: Figure
    subsets: dict[str, dict[str, Any]]  # each a `Score`'s fields
    familiarity: dict[str, dict[str, Any]]  # likewise; empty without SemCor


def signature(gold: Answers) -> str:
    """Two scores can be compared if they have the same one."""
    data = fingerprint({id: sorted(senses) for id, senses in gold.items()})
    return f"data:{data}|instances:{len(gold)}|resamples:{RESAMPLES}|version:{wsd_tag.__version__}"


def standings(
    names: Sequence[str], comparisons: Sequence[Comparison], familiarity: np.ndarray | None
) -> list[Standing]:
    """`familiarity` has a level for each gold instance."""
    outcomes = [_outcomes(comparison) for comparison in comparisons]
    by_sense = [np.array(list(sense_f1s(*comparison).values())) for comparison in comparisons]
    found: list[Standing] = []
    for number, (name, comparison) in enumerate(zip(names, comparisons, strict=True)):
        subsets = breakdown(*comparison)
        f1 = Figure(value=subsets["ALL"].f1, interval=interval(outcomes[number], _f1))
        macro_f1 = Figure(value=float(by_sense[number].mean()), interval=interval(by_sense[number]))
        if found:
            f1["difference"] = f1["value"] - found[0]["f1"]["value"]
            f1["p"] = paired_p_value(outcomes[number], outcomes[0], _f1)
            macro_f1["difference"] = macro_f1["value"] - found[0]["macro_f1"]["value"]
            macro_f1["p"] = paired_p_value(by_sense[number], by_sense[0])
        standing = Standing(
            name=name,
            f1=f1,
            macro_f1=macro_f1,
            subsets={subset: own._asdict() for subset, own in subsets.items()},
            familiarity={} if familiarity is None else _by_familiarity(comparison, familiarity),
        )
        found.append(standing)
    return found


def _outcomes(comparison: Comparison) -> np.ndarray:
    """[instances, 2]: each one's credit, and whether it was answered."""
    gold, predicted, shares = comparison
    outcomes = np.zeros((len(gold), 2))
    for number, (id, senses) in enumerate(gold.items()):
        if predicted.get(id):
            outcomes[number] = credit_for(predicted[id], senses, shares.get(id)), 1
    return outcomes


def _f1(means: np.ndarray) -> np.ndarray:
    """From the means of `_outcomes`."""
    credit, answered = means[..., 0], means[..., 1]
    return 100 * 2 * credit / (answered + 1)


def _by_familiarity(comparison: Comparison, familiarity: np.ndarray) -> dict[str, dict[str, Any]]:
    gold, predicted, shares = comparison
    scores = {}
    for level, name in _FAMILIARITY_NAMES.items():
        if part := dict(itertools.compress(gold.items(), familiarity == level)):
            scores[name] = score(part, predicted, shares)._asdict()
    return scores
