"""Figures, computed from the same results as the tables."""

import io
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.contest.bootstrap import interval
from experiments.outputs import Output
from experiments.recipes import TEXT_SIZES
from experiments.tabulation import quoted
from experiments.tabulation.scoreboard import Scoreboard
from experiments.tabulation.speeds import points

_MAKER = "fofe-hcan tables"  # marks a PNG file as ours
_PAPER_WORDS = 8e8
_LABELLED_LEFT = ("hcan", "mfs", "ims_emb")
_CURVES = {
    "fofe_knn": "FOFE, pretrained vectors",
    "fofe_scratch": "FOFE, from scratch",
    "lstm_scratch": "LSTM, from scratch",
}


def text_size(board: Scoreboard) -> Figure:
    """F1 against the amount of pre-training text, on the FOFE paper's two sets."""
    figure = Figure((9, 3.8), layout="constrained")
    printed = {system.result: system.figures for system in quoted.LANGUAGE_MODELS}
    panels = figure.subplots(1, 2)
    for column, (axes, subset) in enumerate(zip(panels, quoted.FOFE_COLUMNS, strict=True)):
        for number, (name, label) in enumerate(_CURVES.items()):
            color = f"C{number}"
            _draw_curve(axes, board, name, subset, color, label)
            if "scratch" in name:
                their_label = f"{label.partition(',')[0]} in the paper (quoted)"
                axes.plot(
                    _PAPER_WORDS, printed[name][column], f"*{color}", ms=12, label=their_label
                )
        if "first_sense" in board.results:
            floor = board.f1("first_sense", subset)
            axes.axhline(floor, color="gray", linestyle=":", label="WordNet's first sense")
        axes.set(title=subset, xscale="log", xlabel="Tokens of pre-training text", ylabel="F1")
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw_curve(
    axes: Axes, board: Scoreboard, name: str, subset: str, color: str, label: str
) -> None:
    """Joins the result `name` to those of the same model on other amounts of text."""
    names = [own for own in (name, *TEXT_SIZES.get(name, ())) if "tokens" in board.record(own)]
    if not names:
        return
    names.sort(key=lambda own: board.record(own)["tokens"])
    tokens = [board.record(own)["tokens"] for own in names]
    axes.plot(tokens, [board.f1(own, subset) for own in names], f"o-{color}", label=label)
    for size, own in zip(tokens, names, strict=True):
        low, high = interval(board.credit(own, subset))
        axes.vlines(size, low, high, color, alpha=0.3)


def speed(board: Scoreboard) -> Figure:
    """F1 against targets a second. Later systems are lines, as their speed was not measured."""
    figure = Figure((9, 7), layout="constrained")
    axes = figure.subplots()
    for name, f1 in quoted.LATER.items():
        axes.axhline(f1, color="gray", linestyle=":", linewidth=0.8)
        edge: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
        axes.text(1.01, f1, f"{name} {f1} (quoted)", color="gray", fontsize=7, **edge)
    for name, rate, f1 in points(board):
        axes.plot(rate, f1, "o", color=_color_of(name, board), ms=5)
        offset, alignment = ((-5, -3), "right") if name in _LABELLED_LEFT else ((5, -3), "left")
        axes.annotate(
            name, (rate, f1), offset, textcoords="offset points", ha=alignment, fontsize=9
        )
    axes.set(xscale="log", xlabel="Targets a second on two cores", ylabel="F1 on ALL", xmargin=0.18)
    return figure


def _color_of(name: str, board: Scoreboard) -> str:
    if name not in board.results:
        return "tab:gray"  # another package's system
    return "tab:red" if name.startswith(("accurate", "fast")) else "tab:blue"


PLOTS = {"text_size": text_size, "speed": speed}


def plot_outputs(folder: Path, overwrite: bool) -> dict[str, Output]:
    """Where each of `PLOTS` goes."""
    return {
        name: Output(folder / f"{name}.png", "a plot of this command", _is_plot, overwrite)
        for name in PLOTS
    }


def save_plots(board: Scoreboard, outputs: dict[str, Output]) -> None:
    for name, output in outputs.items():
        image = io.BytesIO()
        PLOTS[name](board).savefig(image, format="png", dpi=110, metadata={"Software": _MAKER})
        output.write(image.getvalue())


def _is_plot(path: Path) -> bool:
    with path.open("rb") as file:
        return f"Software\0{_MAKER}".encode() in file.read(1024)
