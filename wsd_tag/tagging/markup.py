"""A text with its words' senses, as HTML. Whatever comes from the user is escaped."""

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wsd_tag.tagging.words import Sense, Word

_MOST_ALTERNATIVES = 4
STYLE = """<style>
.wsd { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2.6; position: relative }
.wsd ruby { border-bottom: 2px solid #4a90d9; cursor: help; outline: none }
.wsd rt { font: 0.6em sans-serif; opacity: 0.7; padding: 0 0.3em; user-select: none }
.wsd .card { display: none; position: absolute; z-index: 1; left: 0; right: 0; margin-top: 0.2em;
  padding: 0.6em 0.9em; border: 1px solid #4a90d9; border-radius: 6px; background: Canvas;
  color: CanvasText; font: 0.85em/1.5 sans-serif; pointer-events: none }
.wsd ruby:hover + .card, .wsd:not(:has(ruby:hover)) ruby:focus + .card { display: block }
.wsd ruby:hover, .wsd ruby:focus { background: #4a90d944 }
</style>"""
# The last two classes keep a notebook from reading dollar signs as mathematics.
OPENING, CLOSING = '<div class="wsd tex2jax_ignore mathjax_ignore">', "</div>"


def marked_up(text: str, words: Iterable[Word], origin: int = 0) -> str:
    """For between `OPENING` and `CLOSING`. `text` starts at the offset `origin`."""
    pieces = []
    done = 0
    for word in words:
        start, end = word.start - origin, word.end - origin
        if start < done:  # the caller has put the words out of order
            continue
        name = _escaped(word.synset_name or word.sense_key)
        card = "\n".join(map(_line, word.alternatives[: 1 + _MOST_ALTERNATIVES]))
        pieces += [
            _escaped(text[done:start]),
            f'<ruby tabindex="0">{_escaped(text[start:end])}<rt>{name}</rt></ruby>',
            f'<span class="card">{card}</span>',
        ]
        done = end
    return "".join([*pieces, _escaped(text[done:])])


def _line(sense: Sense) -> str:
    name = _escaped(sense.synset_name or sense.sense_key)
    return f"<b>{name}</b> {sense.probability:.0%}: {_escaped(sense.definition)}"


def _escaped(text: str) -> str:
    return html.escape(text.replace("\r\n", "\n"), quote=False)
