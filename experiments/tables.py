"""Prints the papers' tables, with our figures beside theirs.

python -m experiments.tables [--format=markdown] [--results=runs/results] [--tables=hcan2,hcan3]

Scores are computed from the answers in the results folder and the evaluation sets' gold keys.
"""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

from common.resources import store
from experiments import cli
from experiments.outputs import OverwriteSettings
from experiments.tabulation.builders import Scoreboard, counts_table
from experiments.tabulation.render import FORMATS
from experiments.tabulation.results import PUBLISHED
from experiments.tabulation.speeds import speeds_table
from wsd_tag.settings import Settings, setting

log = logging.getLogger("experiments.tables")
TABLES = {
    "fofe1": Scoreboard.language_models,
    "hcan2": lambda _: counts_table(),
    "hcan3": Scoreboard.systems,
    "hcan4": Scoreboard.ablations,
    "encoders": Scoreboard.encoders,
    "pairs": Scoreboard.pairs,
    "speeds": speeds_table,
    "intervals": Scoreboard.intervals,
    "splits": Scoreboard.splits,
    "fofe_departures": lambda board: board.departures("fofe"),
    "hcan_departures": lambda board: board.departures("hcan"),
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
    print("\n\n".join(FORMATS[settings.format](table) for table in tables if len(table.rows) > 1))
    if settings.plots:
        save_plots(board, plots)
    if not (store.has_evaluation() and store.is_prepared("semcor")):
        log.warning("Our figures need the data: python -m experiments.prepare_data")


if __name__ == "__main__":
    cli.run(main)
