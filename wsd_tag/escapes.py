"""Shows as text the characters that a terminal would obey."""

import re

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f"  # all but the tab and the line feed
_DIRECTION_MARKS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_LINE_SEPARATORS = r"\u2028\u2029"
_OBEYED = re.compile(f"[{_CONTROLS}{_DIRECTION_MARKS}{_LINE_SEPARATORS}]")


def printable(text: str) -> str:
    """Spells out control characters and direction marks, as Python's string literals do."""
    return _OBEYED.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_line(text: str) -> str:
    """`printable`, with a space for each tab and line feed."""
    return printable(text).replace("\t", " ").replace("\n", " ")
