"""The benchmark's stored output as tables."""

from typing import Any

from experiments.tabulation.render import Table
from experiments.tabulation.results import read_measurements
from experiments.tabulation.scoreboard import Scoreboard

BENCHMARK = "benchmark.jsonl"  # what experiments.benchmark --json prints


def ratios_table(board: Scoreboard) -> Table:
    lines = [["", "Ratio", "Ours", "Against"]]
    for measurement in read_measurements(board.folder / BENCHMARK):
        if "peer" in measurement:
            ratio = f"{measurement['ratio']:.2f}"
            lines.append([measurement["name"], ratio, measurement["ours"], measurement["peer"]])
    note = "Each ratio is of median rates, between the fastest variants of the two sides."
    return Table("Ratios", lines, note)


def rates_table(board: Scoreboard) -> Table:
    """Every contender once for each job, though it may stand in several ratios."""
    rates: dict[tuple[str, str, str], dict[str, Any]] = {}
    for measurement in read_measurements(board.folder / BENCHMARK):
        job = measurement["name"].partition("_vs_")[0]
        for contender, rate in measurement.get("rates", {}).items():
            rates[job, measurement["unit"], contender] = rate
    lines = [["", "Unit", "Median", "Range", "Peak GB"]]
    for (job, unit, contender), rate in rates.items():
        spread = f"{rate['min']:,.0f} to {rate['max']:,.0f}"
        peak = f"{rate['peak_mb'] / 1000:.1f}" if rate.get("peak_mb") else ""
        lines.append([f"{job}: {contender}", unit, f"{rate['median']:,.0f}", spread, peak])
    return Table("Rates", lines, "Peak memory is the whole process's, data included.")
