"""The scorer, with the rules of Raganato, Camacho-Collados and Navigli's (2017) framework."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wsd_tag.records import POS_NAMES, Answers, key_pos

SET_NAMES = {
    "senseval2": "SE2",
    "senseval3": "SE3",
    "semeval2007": "SE7",
    "semeval2013": "SE13",
    "semeval2015": "SE15",
}
DEVELOPMENT_SET = "semeval2007"
# For the instances whose answers are weighted: instance id -> sense -> its share of the answer.
type Shares = Mapping[str, Mapping[str, float]]


class Score(NamedTuple):
    """Precision, recall and F1 are in per cent."""

    precision: float
    recall: float
    f1: float
    instances: int
    answered: int


def credit_for(
    answers: Sequence[str], gold: Sequence[str], shares: Mapping[str, float] | None = None
) -> float:
    """Any gold sense is right, and n answers count 1/n each unless they have `shares`."""
    if shares:
        return sum(share for sense, share in shares.items() if sense in gold)
    distinct = set(answers)
    return len(distinct.intersection(gold)) / len(distinct)


def score(gold: Answers, predicted: Answers, shares: Shares | None = None) -> Score:
    """An unanswered instance lowers recall only, and ids outside `gold` are ignored."""
    shares = shares or {}
    credits = [
        credit_for(predicted[id], gold[id], shares.get(id)) for id in gold if predicted.get(id)
    ]
    right, answered = sum(credits), len(credits)
    if not right:
        return Score(0.0, 0.0, 0.0, len(gold), answered)
    right *= 100
    f1 = 2 * right / (answered + len(gold))
    return Score(right / answered, right / len(gold), f1, len(gold), answered)


def calibration_error(gold: Answers, predicted: Answers, confidence: Mapping[str, float]) -> float:
    """The expected gap between confidence and accuracy, over ten equal ranges of confidence."""
    gaps = [0.0] * 10
    for id in (answered := [id for id in gold if id in confidence]):
        gaps[min(int(10 * confidence[id]), 9)] += confidence[id] - credit_for(
            predicted[id], gold[id]
        )
    return sum(map(abs, gaps)) / max(len(answered), 1)


def subsets(gold: Answers) -> dict[str, Answers]:
    """Splits `gold` by evaluation set and part of speech. "ALL" is the whole of it.

    Sets are told by the first part of the ids. Where all five are present, "Test4" is added and the
    parts of speech are those of Test4, as in the HCAN paper.
    """
    parts: dict[str, Answers] = {
        short: {id: senses for id, senses in gold.items() if id.startswith(name + ".")}
        for name, short in SET_NAMES.items()
    }
    pool, prefix = gold, ""
    if all(parts.values()):
        pool = {id: senses for id, senses in gold.items() if id not in parts["SE7"]}
        parts["Test4"], prefix = pool, "Test4 "
    first_pos = {id: next(filter(None, map(key_pos, senses)), "") for id, senses in pool.items()}
    for pos, name in POS_NAMES.items():
        parts[prefix + name] = {id: senses for id, senses in pool.items() if first_pos[id] == pos}
    return {"ALL": gold} | {name: part for name, part in parts.items() if part}


def breakdown(gold: Answers, predicted: Answers, shares: Shares | None = None) -> dict[str, Score]:
    return {name: score(part, predicted, shares) for name, part in subsets(gold).items()}
