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
