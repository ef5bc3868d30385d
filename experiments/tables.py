"""Prints the papers' tables, with our figures beside theirs.

python -m experiments.tables [--format=markdown] [--results=runs/results] [--tables=hcan2,hcan3]

Scores are computed from the answers in the results folder and the evaluation sets' gold keys.
"""

import dataclasses
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from common.resources import store
from experiments import cli
from experiments.outputs import OverwriteSettings
from experiments.tabulation import benchmarks, our_tables, paper_tables
from experiments.tabulation.render import FORMATS, Table
from experiments.tabulation.results import PUBLISHED
from experiments.tabulation.scoreboard import Scoreboard
from experiments.tabulation.speeds import speeds_table
from wsd_tag.settings import Settings, setting

log = logging.getLogger("experiments.tables")
TABLES: dict[str, Callable[[Scoreboard], Table]] = {
    "fofe1": paper_tables.language_models_table,
    "hcan2": lambda _: paper_tables.counts_table(),
    "hcan3": paper_tables.systems_table,
    "hcan4": paper_tables.ablations_table,
    "encoders": our_tables.encoders_table,
    "pairs": our_tables.pairs_table,
    "speeds": speeds_table,
    "intervals": our_tables.intervals_table,
    "splits": our_tables.splits_table,
    "fofe_departures": lambda board: our_tables.departures_table(board, "fofe"),
    "hcan_departures": lambda board: our_tables.departures_table(board, "hcan"),
    "ratios": benchmarks.ratios_table,
    "rates": benchmarks.rates_table,
}


@dataclasses.dataclass(frozen=True)
class TableSettings(Settings):
    tables: tuple[str, ...] = setting(tuple(TABLES), "Which to print.", choices=tuple(TABLES))
    format: str = setting("text", "How to print them.", choices=tuple(FORMATS))
    results: str = setting("", "A folder of NAME.key.gz answers on ALL; by default, the published.")
    plots: str = setting("", "Also draw the plots into this folder.")


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, TableSettings, OverwriteSettings)
    settings = arguments.settings(TableSettings)
    if settings.plots:
        from experiments.tabulation.plots import plot_outputs, save_plots

        overwrite = arguments.settings(OverwriteSettings).overwrite
        plots = plot_outputs(Path(settings.plots).expanduser(), overwrite)
    board = Scoreboard(Path(settings.results).expanduser() if settings.results else PUBLISHED)
    tables = [TABLES[name](board) for name in settings.tables]
    filled = [table for table in tables if len(table.lines) > 1]
    print("\n\n".join(map(FORMATS[settings.format], filled)))
    if settings.plots:
        save_plots(board, plots)
    if not (store.has_evaluation() and store.is_prepared("semcor")):
        log.warning("Our figures need the data: python -m experiments.prepare_data")


if __name__ == "__main__":
    cli.run(main)
