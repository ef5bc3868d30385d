"""Cuts a long text into parts, and gathers short texts into batches, so that memory is bounded."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wsd_tag.frontend.hints import Hint

LONGEST = 1 << 16  # characters in a part, and in a batch
_TEXT_OVERHEAD = 16  # characters that a text counts extra, so that empty ones also fill a batch
# Where to cut: after the last paragraph, else the last sentence, else the last word.
_ENDS = (r"\n\r?\n", r"""[^\W\d]{4}[.?!]['"’”]*\s""", r"\s")
_UP_TO_LAST_END = [re.compile(f"(?s).*{end}") for end in _ENDS]


class Part(NamedTuple):
    """A stretch of a text, or all of it. Its words' senses depend on nothing outside it."""

    text: str
    origin: int = 0  # its offset in the whole text
    hints: tuple[Hint, ...] = ()  # another tagger's, with offsets in this part

    @property
    def end(self) -> int:
        return self.origin + len(self.text)


def is_long(text: str) -> bool:
    return len(require_text(text)) > LONGEST


def require_text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return text


def batches_of(short_texts: Iterable[str]) -> Iterator[list[Part]]:
    batch: list[Part] = []
    size = 0
    for text in short_texts:
        if size + len(text) > LONGEST:
            yield batch
            batch = []
            size = 0
        batch.append(Part(text))
        size += len(text) + _TEXT_OVERHEAD
    yield batch


def parts_of(blocks: Iterable[str]) -> Iterator[Part]:
    """The parts of the text that arrives in `blocks`. They don't depend on where the blocks end."""
    held = ""
    origin = 0
    for block in blocks:
        held += require_text(block)
        start = 0
        while len(held) - start > LONGEST:
            end = _end_of_part(held, start)
            yield Part(held[start:end], origin + start)
            start = end
        held = held[start:]
        origin += start
    yield Part(held, origin)


def _end_of_part(text: str, start: int) -> int:
    for pattern in _UP_TO_LAST_END:
        if match := pattern.match(text, start + LONGEST // 2, start + LONGEST):
            return match.end()
    return start + LONGEST
