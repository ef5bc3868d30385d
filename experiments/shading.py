"""Draws a co-attention explanation, as a web page and as a picture."""

import html
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

if TYPE_CHECKING:
    from hcan.paper.explanation import Explanation, SenseView, Shaded

type Colour = tuple[int, int, int]
_WHITE: Colour = (255, 255, 255)
_DARKEST = np.array([255, 130, 60])
# The picture's layout, in pixels.
_FONT_SIZE, _MARGIN, _INDENT, _LINE_HEIGHT, _GAP = 16, 12, 160, 26, 9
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


class _Token(NamedTuple):
    text: str
    colour: Colour = _WHITE
    is_target: bool = False


def _title(explanation: Explanation) -> str:
    target = explanation.target
    return f"{target.lemma} ({target.pos}), {target.id}"


def _heading(explanation: Explanation, sense: SenseView) -> str:
    gold = ", gold" if sense.key in explanation.target.senses else ""
    return f"{sense.key}   probability {sense.probability:.2f}{gold}"


def _coloured(shaded: Shaded, is_target: list[bool]) -> list[_Token]:
    """The token with the most weight gets the darkest colour."""
    most = max((weight for _, weight in shaded), default=1)
    tokens = []
    for (text, weight), marked in zip(shaded, is_target, strict=True):
        red, green, blue = (_WHITE + (_DARKEST - _WHITE) * weight / most).astype(int).tolist()
        tokens.append(_Token(text, (red, green, blue), marked))
    return tokens


def _lines(explanation: Explanation, sense: SenseView) -> Iterator[tuple[str, list[_Token]]]:
    """For each level, the context and then the gloss, each with its label."""
    for level, (context, gloss) in sense.levels.items():
        yield f"{level}: context", _coloured(context, explanation.is_target)
        yield f"{level}: gloss", _coloured(gloss, [False] * len(gloss))


def page(explanation: Explanation) -> str:
    """Standalone HTML, with no scripts and no links."""
    parts = []
    for sense in explanation.senses:
        parts.append(f"<h2>{html.escape(_heading(explanation, sense))}</h2><table>")
        for label, tokens in _lines(explanation, sense):
            parts.append(f"<tr><th>{label}<td>{' '.join(map(_span, tokens))}")
        parts.append("</table>")
    title = html.escape(_title(explanation))
    return _PAGE.format(legend=_LEGEND, title=title, body="\n".join(parts))


def _span(token: _Token) -> str:
    style = f"background: rgb{token.colour}"
    if token.is_target:
        style += "; text-decoration: underline"
    return f'<span style="{style}">{html.escape(token.text)}</span>'


def picture(explanation: Explanation, width: int = 1100) -> np.ndarray:
    """[height, width, 3]. TensorBoard strips styles from text, so it gets this."""
    font = ImageFont.load_default(_FONT_SIZE)
    lines = _typeset(explanation, font.getlength, width)
    image = Image.new("RGB", (width, len(lines) * _LINE_HEIGHT + 2 * _MARGIN), "white")
    draw = ImageDraw.Draw(image)
    for number, line in enumerate(lines):
        top = _MARGIN + number * _LINE_HEIGHT
        for left, token in line:
            right = left + font.getlength(token.text)
            draw.rectangle((left - 3, top, right + 3, top + _LINE_HEIGHT - 4), token.colour)
            draw.text((left, top + 1), token.text, "black", font)
            if token.is_target:
                underline = top + _FONT_SIZE + 3
                draw.line((left, underline, right, underline), "black")
    return np.asarray(image)


def _typeset(
    explanation: Explanation, width_of: Callable[[str], float], width: int
) -> list[list[tuple[int, _Token]]]:
    """Wraps the text into lines of tokens, each with its left edge."""
    lines = [[(_MARGIN, _Token(_title(explanation)))]]
    for sense in explanation.senses:
        lines.append([])
        lines.append([(_MARGIN, _Token(_heading(explanation, sense)))])
        for label, tokens in _lines(explanation, sense):
            lines.append([(_MARGIN, _Token(label))])
            left = _INDENT
            for token in tokens:
                if left + width_of(token.text) > width - _MARGIN:
                    lines.append([])
                    left = _INDENT
                lines[-1].append((left, token))
                left += round(width_of(token.text)) + _GAP
    return lines


def is_page(path: Path) -> bool:
    """Whether `page` made this file."""
    with path.open("rb") as file:
        return _LEGEND.encode() in file.read(1 << 14)
