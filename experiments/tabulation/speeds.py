"""Each system's speed beside its scores."""

from typing import NamedTuple

from experiments.tabulation import quoted
from experiments.tabulation.render import Table
from experiments.tabulation.results import read_measurements
from experiments.tabulation.scoreboard import Scoreboard

SPEEDS = "speed.jsonl"  # what experiments.benchmark --suites=systems --json prints


class Point(NamedTuple):
    name: str
    rate: float  # targets a second
    f1: float  # on ALL


def points(board: Scoreboard) -> list[Point]:
    """The best first. A peer's measurement carries its own F1, as it has no result."""
    found = []
    for measurement in read_measurements(board.folder / SPEEDS):
        name = measurement["name"]
        f1 = board.f1(name, "ALL") if name in board.results else measurement.get("f1")
        if f1 is not None:
            found.append(Point(name, measurement["targets/s"], f1))
    return sorted(found, key=lambda point: -point.f1)


def speeds_table(board: Scoreboard) -> Table:
    lines = [["", "ALL", "Test4", "Calibration error", "Targets/s"]]
    for name, rate, f1 in points(board):
        error = board.record(name).get("calibration_error", {}).get("Test4")
        test4 = f"{board.f1(name, 'Test4'):.1f}" if name in board.results else ""
        error_cell = "" if error is None else f"{error:.3f}"
        lines.append([name, f"{f1:.1f}", test4, error_cell, f"{rate:,.0f}"])
    lines += [[f"{name} (quoted)", f"{f1:.1f}", "", "", ""] for name, f1 in quoted.LATER.items()]
    note = (
        "Speeds are from one run, from ALL's tokenised sentences to its answers, without loading. "
        "IMS fits each word's classifier as it answers, and that is counted. "
        "ALL includes SE7, the development set. The expected calibration error is on Test4."
    )
    return Table("F1 and speed", lines, note)
