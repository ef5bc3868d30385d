"""Figures, computed from the same results as the tables."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from experiments.outputs import Output
from experiments.rows import TEXT_SIZES
from experiments.tabulation import quoted
from experiments.tabulation.builders import Scoreboard
from experiments.tabulation.speeds import points
from experiments.tabulation.statistics import interval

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
    papers = {name: figures for _, name, figures in quoted.LANGUAGE_MODELS}
    for number, (axes, column) in enumerate(
        zip(figure.subplots(1, 2), quoted.FOFE_COLUMNS, strict=True)
    ):
        for color, (name, label) in enumerate(_CURVES.items()):
            found = [n for n in (name, *TEXT_SIZES.get(name, ())) if n in board.results]
            sizes = sorted((board.results[n].record.get("tokens", 0), n) for n in found)
            tokens = [size for size, _ in sizes if size]
            credits = [board.credit(n, column) for size, n in sizes if size]
            if tokens:
                axes.plot(tokens, [c.mean() for c in credits], f"o-C{color}", label=label)
                axes.vlines(
                    tokens, *zip(*map(interval, credits), strict=True), f"C{color}", alpha=0.3
                )
            if "scratch" in name:
                label = f"{label.partition(',')[0]} in the paper (quoted)"
                axes.plot(_PAPER_WORDS, papers[name][number], f"*C{color}", ms=12, label=label)
        if "first_sense" in board.results:
            floor = board.credit("first_sense", column).mean()
            axes.axhline(floor, color="gray", linestyle=":", label="WordNet's first sense")
        axes.set(title=column, xscale="log", xlabel="Tokens of pre-training text", ylabel="F1")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def speed(board: Scoreboard) -> Figure:
    """F1 against targets a second. Later systems are lines, as their speed was not measured."""
    figure = Figure((9, 7), layout="constrained")
    axes = figure.subplots()
    for name, f1 in quoted.LATER.items():
        axes.axhline(f1, color="gray", linestyle=":", linewidth=0.8)
        edge: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
        axes.text(1.01, f1, f"{name} {f1} (quoted)", color="gray", fontsize=7, **edge)
    for name, rate, f1 in points(board):
        beyond = name.startswith(("accurate", "fast"))
        color = "C3" if beyond else "C0" if name in board.results else "C7"
        axes.plot(rate, f1, "o", color=color, ms=5)
        side: Any = "right" if name in _LABELLED_LEFT else "left"
        offset = -5 if side == "right" else 5, -3
        axes.annotate(name, (rate, f1), offset, textcoords="offset points", ha=side, fontsize=9)
    axes.set(xscale="log", xlabel="Targets a second on two cores", ylabel="F1 on ALL", xmargin=0.18)
    return figure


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
