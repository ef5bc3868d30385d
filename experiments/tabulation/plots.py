"""Figures, computed from the same results as the tables."""

from pathlib import Path

from matplotlib.figure import Figure

from common.files import staged
from experiments.rows import TEXT_SIZES
from experiments.tabulation import quoted
from experiments.tabulation.builders import Scoreboard
from experiments.tabulation.statistics import interval

_PAPER_WORDS = 8e8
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
            points = sorted((board.results[n].record.get("tokens", 0), n) for n in found)
            tokens = [size for size, _ in points if size]
            credits = [board.credit(n, column) for size, n in points if size]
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


PLOTS = {"text_size": text_size}


def save_plots(board: Scoreboard, folder: Path) -> None:
    for name, draw in PLOTS.items():
        with staged(folder / f"{name}.png") as draft:
            draw(board).savefig(draft, dpi=110)
