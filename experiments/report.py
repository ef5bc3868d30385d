"""Scores as text."""

from collections.abc import Mapping

from common.scoring import Score
from wsd_tag.command.columns import aligned


def score_table(scores: Mapping[str, Score], first_sense: Mapping[str, Score] | None = None) -> str:
    header = ["", "P", "R", "F1", "answered", "of"]
    rows = [
        [name, *(f"{value:.1f}" for value in score[:3]), str(score.answered), str(score.instances)]
        for name, score in scores.items()
    ]
    if first_sense:
        header.append("first sense F1")
        rows = [[*row, f"{first_sense[row[0]].f1:.1f}"] for row in rows]
    return aligned([header, *rows])


def sets_table(scores: Mapping[str, Score], first_sense: Mapping[str, Score]) -> str:
    """Has a column for each of several test sets."""
    return aligned(
        [
            ["", *scores],
            ["F1", *(f"{score.f1:.1f}" for score in scores.values())],
            ["first sense F1", *(f"{first_sense[name].f1:.1f}" for name in scores)],
            ["answered", *(str(score.answered) for score in scores.values())],
            ["of", *(str(score.instances) for score in scores.values())],
        ]
    )
