"""The format that is one HTML page, which loads nothing and runs nothing."""

import html

from wsd_tag.command.formats.fields import Format, flat
from wsd_tag.command.pieces import Piece
from wsd_tag.tagging import markup
from wsd_tag.tagging.words import Word

_HEAD = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Word senses</title>
<style>
body {{ max-width: 46em; margin: 2em auto 12em; padding: 0 1em; font: 1.15em serif }}
h2 {{ font: bold 0.8em sans-serif; margin: 2em 0 0.5em; opacity: 0.7; overflow-wrap: anywhere }}
</style>
{markup.STYLE}
<body>
"""


class Page(Format):
    _is_in_text = False

    def opening(self) -> str:
        return _HEAD

    def text(self, piece: Piece, words: list[Word]) -> str:
        body = markup.marked_up(piece.part.text, words, piece.part.origin)
        if piece.part.origin:
            return body
        file_name = piece.source if isinstance(piece.source, str) and piece.source != "-" else ""
        title = ": ".join(filter(None, [file_name, flat(piece.id)]))
        heading = f"<h2>{html.escape(title)}</h2>\n" if title else ""
        return f"{self._end_of_text(next_follows=True)}{heading}{markup.OPENING}{body}"

    def closing(self) -> str:
        return self._end_of_text(next_follows=False) + "</body>\n</html>\n"

    def _end_of_text(self, next_follows: bool) -> str:
        was_in_text, self._is_in_text = self._is_in_text, next_follows
        return f"{markup.CLOSING}\n" if was_in_text else ""
