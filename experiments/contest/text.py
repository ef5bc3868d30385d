"""The standings as tables for a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from common.scoring import Score
from experiments.contest.standings import Figure, Standing
from experiments.report import score_table
from wsd_tag.command.columns import aligned


def as_text(standings: Sequence[Standing]) -> str:
    if len(standings) == 1:
        subsets = {name: Score(**fields) for name, fields in standings[0]["subsets"].items()}
        tables = [score_table(subsets), _summary(standings)]
    else:
        tables = [_summary(standings), _f1_by_part("F1", standings, "subsets")]
    if standings[0]["familiarity"]:
        tables.append(_f1_by_part("F1, by SemCor's counts", standings, "familiarity"))
    return "\n\n".join(tables)


def _summary(standings: Sequence[Standing]) -> str:
    has_tests = len(standings) > 1
    further_headings = ["95%", "gain", "p"] if has_tests else ["95%"]
    lines = [["", "F1", *further_headings, "macro F1", *further_headings]]
    for standing in standings:
        cells = _cells(standing["f1"], has_tests) + _cells(standing["macro_f1"], has_tests)
        lines.append([standing["name"], *cells])
    return aligned(lines)


def _cells(figure: Figure, has_tests: bool) -> list[str]:
    low, high = figure["interval"]
    cells = [f"{figure['value']:.1f}", f"[{low:.1f}, {high:.1f}]"]
    if "p" in figure:
        return [*cells, f"{figure['difference']:+.1f}", f"{figure['p']:.4f}"]
    return [*cells, "", ""] if has_tests else cells


def _f1_by_part(
    title: str, standings: Sequence[Standing], split: Literal["subsets", "familiarity"]
) -> str:
    lines = [[title, "of", *_headings([standing["name"] for standing in standings])]]
    for part, fields in standings[0][split].items():
        scores = [f"{standing[split][part]['f1']:.1f}" for standing in standings]
        lines.append([part, str(fields["instances"]), *scores])
    return aligned(lines)


def _headings(paths: list[str]) -> list[str]:
    """Only their last parts, if those tell them apart."""
    names = [Path(path).name for path in paths]
    return names if len(set(names)) == len(names) else paths
