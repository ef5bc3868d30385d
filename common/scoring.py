"""The scorer, with the rules of Raganato, Camacho-Collados and Navigli's (2017) framework."""

import collections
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
_CONFIDENCE_RANGES = 10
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
    answered = [id for id in gold if predicted.get(id)]
    credit = sum(credit_for(predicted[id], gold[id], shares.get(id)) for id in answered)
    if not credit:
        return Score(0.0, 0.0, 0.0, len(gold), len(answered))
    points = 100 * credit
    return Score(
        precision=points / len(answered),
        recall=points / len(gold),
        f1=2 * points / (len(answered) + len(gold)),
        instances=len(gold),
        answered=len(answered),
    )


def sense_f1s(gold: Answers, predicted: Answers, shares: Shares | None = None) -> dict[str, float]:
    """Each gold sense's F1, in per cent. Their mean is the macro F1 of Maru et al. (2022).

    A right answer is a true positive for every gold sense of its instance. A wrong one is a false
    negative for each of them, and a false positive for itself. Several answers each count in part.
    """
    hits: dict[str, float] = collections.defaultdict(float)
    mistakes: dict[str, float] = collections.defaultdict(float)  # false positives and negatives
    for id, senses in gold.items():
        answers = set(predicted.get(id, ()))
        own_shares = (shares or {}).get(id) or {answer: 1 / len(answers) for answer in answers}
        credit = sum(share for answer, share in own_shares.items() if answer in senses)
        for sense in senses:
            hits[sense] += credit
            mistakes[sense] += 1 - credit
        for answer in answers.difference(senses):
            mistakes[answer] += own_shares[answer]
    return {sense: 200 * own / (2 * own + mistakes[sense]) for sense, own in hits.items()}


def calibration_error(gold: Answers, predicted: Answers, confidence: Mapping[str, float]) -> float:
    """The expected gap between confidence and accuracy, over ten equal ranges of confidence."""
    answered = [id for id in gold if id in confidence]
    gaps = [0.0] * _CONFIDENCE_RANGES  # for each range, its total confidence less its total credit
    for id in answered:
        own_range = min(int(_CONFIDENCE_RANGES * confidence[id]), _CONFIDENCE_RANGES - 1)
        gaps[own_range] += confidence[id] - credit_for(predicted[id], gold[id])
    return sum(map(abs, gaps)) / max(len(answered), 1)


def subsets(gold: Answers) -> dict[str, Answers]:
    """Splits `gold` by evaluation set and part of speech. "ALL" is the whole of it.

    Sets are told by the first part of the ids. Where all five are present, "Test4" is added and the
    parts of speech are those of Test4, as in the HCAN paper.
    """
    parts: dict[str, Answers] = {}
    for name, short_name in SET_NAMES.items():
        parts[short_name] = {id: senses for id, senses in gold.items() if id.startswith(name + ".")}
    if all(parts.values()):
        development = parts[SET_NAMES[DEVELOPMENT_SET]]
        parts["Test4"] = {id: senses for id, senses in gold.items() if id not in development}
        parts |= _by_pos(parts["Test4"], prefix="Test4 ")
    else:
        parts |= _by_pos(gold, prefix="")
    return {"ALL": gold} | {name: part for name, part in parts.items() if part}


def _by_pos(gold: Answers, prefix: str) -> dict[str, Answers]:
    pos_of = {id: _first_pos(senses) for id, senses in gold.items()}
    return {
        prefix + name: {id: senses for id, senses in gold.items() if pos_of[id] == pos}
        for pos, name in POS_NAMES.items()
    }


def _first_pos(senses: Sequence[str]) -> str:
    """The part of speech of the first of them that is a WordNet sense key, or ""."""
    for sense in senses:
        if pos := key_pos(sense):
            return pos
    return ""


def breakdown(gold: Answers, predicted: Answers, shares: Shares | None = None) -> dict[str, Score]:
    return {name: score(part, predicted, shares) for name, part in subsets(gold).items()}
