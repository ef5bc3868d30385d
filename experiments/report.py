"""Scores as text."""

from collections.abc import Mapping, Sequence

from common.escapes import printable_line
from common.scoring import Score


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Columns of text: the first flush left, the others flush right."""
    rows = [[printable_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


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
