"""Draws a co-attention explanation, as a web page and as a picture."""

import html
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

if TYPE_CHECKING:
    from hcan.paper.explanation import Explanation, SenseView, Shaded

Colour = tuple[int, int, int]
_INK = np.array([255, 130, 60])
_LEGEND = "A darker word has more of the attention within its line. The target is underlined."
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width">
<style>
body {{ font: 16px/1.7 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }}
h2 {{ font-size: 1em; margin: 1.2em 0 .2em; border-top: 1px solid #ccc; padding-top: .6em }}
th {{ color: #555; font-weight: normal; text-align: left; vertical-align: top; width: 10em }}
span {{ padding: .1em .15em; border-radius: .2em }}
</style>
<h1>{title}</h1>
<p>{legend}</p>
{body}
</html>
"""


def _title(explanation: Explanation) -> str:
    target = explanation.target
    return f"{target.lemma} ({target.pos}), {target.id}"


def _heading(explanation: Explanation, sense: SenseView) -> str:
    gold = ", gold" if sense.key in explanation.target.senses else ""
    return f"{sense.key}   probability {sense.probability:.2f}{gold}"


def _lines(
    explanation: Explanation, sense: SenseView
) -> Iterator[tuple[str, list[tuple[str, Colour, bool]]]]:
    """Yields a label, and each token with its colour and whether it is the target."""

    def coloured(shaded: Shaded, marks: list[bool]) -> list[tuple[str, Colour, bool]]:
        top = max((weight for _, weight in shaded), default=1)
        return [
            (token, tuple((255 + (_INK - 255) * weight / top).astype(int).tolist()), mark)
            for (token, weight), mark in zip(shaded, marks, strict=True)
        ]

    for level, (context, gloss) in sense.levels.items():
        yield f"{level}: context", coloured(context, explanation.is_target)
        yield f"{level}: gloss", coloured(gloss, [False] * len(gloss))


def page(explanation: Explanation) -> str:
    """Standalone HTML, with no scripts and no links."""
    parts = []
    for sense in explanation.senses:
        parts.append(f"<h2>{html.escape(_heading(explanation, sense))}</h2><table>")
        for label, tokens in _lines(explanation, sense):
            spans = (
                f'<span style="background: rgb{colour}{"; text-decoration: underline" * mark}">'
                f"{html.escape(token)}</span>"
                for token, colour, mark in tokens
            )
            parts.append(f"<tr><th>{label}<td>{' '.join(spans)}")
        parts.append("</table>")
    return _PAGE.format(
        legend=_LEGEND, title=html.escape(_title(explanation)), body="\n".join(parts)
    )


def picture(explanation: Explanation, width: int = 1100) -> np.ndarray:
    """[height, width, 3]. TensorBoard strips styles from text, so it gets this."""
    font, margin, indent, height = ImageFont.load_default(16), 12, 160, 26
    rows: list[list[tuple[float, str, Colour, bool]]] = []

    def new_row(text: str) -> None:
        rows.append([(margin, text, (255, 255, 255), False)])

    new_row(_title(explanation))
    for sense in explanation.senses:
        new_row("")
        new_row(_heading(explanation, sense))
        for label, tokens in _lines(explanation, sense):
            new_row(label)
            x = indent
            for token, colour, mark in tokens:
                if x + font.getlength(token) > width - margin:
                    new_row("")
                    x = indent
                rows[-1].append((x, token, colour, mark))
                x += round(font.getlength(token)) + 9

    image = Image.new("RGB", (width, len(rows) * height + 2 * margin), "white")
    draw = ImageDraw.Draw(image)
    for number, row in enumerate(rows):
        y = margin + number * height
        for left, text, colour, mark in row:
            right = left + font.getlength(text)
            draw.rectangle((left - 3, y, right + 3, y + height - 4), colour)
            draw.text((left, y + 1), text, "black", font)
            if mark:
                draw.line((left, y + 19, right, y + 19), "black")
    return np.asarray(image)


def is_page(path: Path) -> bool:
    """Whether `page` made this file."""
    with path.open("rb") as file:
        return _LEGEND.encode() in file.read(1 << 14)
