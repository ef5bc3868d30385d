"""A table as plain text, Markdown or LaTeX."""

import re
import textwrap
from typing import NamedTuple

from wsd_tag.command.columns import aligned

_LATEX = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "±": r"$\pm$",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
}


class Table(NamedTuple):
    title: str
    lines: list[list[str]]  # the first is the header
    note: str


def text(table: Table) -> str:
    return "\n".join([table.title, "", aligned(table.lines), "", textwrap.fill(table.note, 100)])


def markdown(table: Table) -> str:
    def escaped(cell: str) -> str:
        return re.sub(r"([\\|*`<>\[\]&])", r"\\\1", cell)

    header, *body = ("| " + " | ".join(map(escaped, line)) + " |" for line in table.lines)
    rule = "|---|" + "--:|" * (len(table.lines[0]) - 1)
    note = textwrap.fill(escaped(table.note), 100)
    return "\n".join([f"### {escaped(table.title)}", "", header, rule, *body, "", note])


def latex(table: Table) -> str:
    def escaped(cell: str) -> str:
        return re.sub(r"[\\^~±<>|&%$#_{}]", lambda m: _LATEX.get(m[0], "\\" + m[0]), cell)

    header, *body = (" & ".join(map(escaped, line)) + r" \\" for line in table.lines)
    columns = "l" + "r" * (len(table.lines[0]) - 1)
    opening = [r"\begin{table*}\centering\footnotesize", rf"\begin{{tabular}}{{{columns}}}\hline"]
    caption = rf"\caption{{{escaped(table.title)}. {escaped(table.note)}}}"
    closing = [r"\hline\end{tabular}", caption, r"\end{table*}"]
    return "\n".join([*opening, header + r" \hline", *body, *closing])


FORMATS = {"text": text, "markdown": markdown, "latex": latex}
