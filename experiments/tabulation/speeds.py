"""Each system's speed beside its scores."""

import json
from typing import NamedTuple

from experiments.tabulation import quoted
from experiments.tabulation.builders import Scoreboard
from experiments.tabulation.render import Table
from wsd_tag.errors import reading

SPEEDS = "speed.jsonl"  # what experiments.benchmark --suites=systems --json prints


class Point(NamedTuple):
    name: str
    rate: float  # targets a second
    f1: float  # on ALL


def points(board: Scoreboard) -> list[Point]:
    """The best first. A peer's line carries its own F1, as it has no result."""
    path = board.folder / SPEEDS
    if not path.exists():
        return []
    with reading(path, ValueError):
        lines = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    found = []
    for line in lines:
        name = line["name"]
        f1 = board.credit(name, "ALL").mean() if name in board.results else line.get("f1")
        if f1 is not None:
            found.append(Point(name, line["targets/s"], f1))
    return sorted(found, key=lambda point: -point.f1)


def speeds_table(board: Scoreboard) -> Table:
    rows = [["", "ALL", "Test4", "Calibration error", "Targets/s"]]
    for name, rate, f1 in points(board):
        result = board.results.get(name)
        error = result.record.get("calibration_error", {}).get("Test4") if result else None
        test4 = f"{board.credit(name, 'Test4').mean():.1f}" if result else ""
        error_cell = "" if error is None else f"{error:.3f}"
        rows.append([name, f"{f1:.1f}", test4, error_cell, f"{rate:,.0f}"])
    rows += [[f"{name} (quoted)", f"{f1:.1f}", "", "", ""] for name, f1 in quoted.LATER.items()]
    note = (
        "Speeds are from one run, from ALL's tokenised sentences to its answers, without loading. "
        "IMS fits each word's classifier as it answers, and that is counted. "
        "ALL includes SE7, the development set. The expected calibration error is on Test4."
    )
    return Table("F1 and speed", rows, note)
