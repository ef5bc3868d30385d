"""Cuts a long text into parts, and gathers short texts into batches, so that memory is bounded."""

import bisect
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wsd_tag.frontend.hints import NO_PARTICLE, Hint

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


def require_text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return text


def batches_of(parts: Iterable[Part]) -> Iterator[list[Part]]:
    batch: list[Part] = []
    size = 0
    for part in parts:
        if batch and size + len(part.text) > LONGEST:
            yield batch
            batch = []
            size = 0
        batch.append(part)
        size += len(part.text) + _TEXT_OVERHEAD
    if batch:
        yield batch


def parts_of_whole(whole: Part) -> Iterable[Part]:
    """The parts of a whole text, each with its own hints."""
    if len(whole.text) <= LONGEST:
        return [whole]
    return (part._replace(hints=_hints_in(part, whole.hints)) for part in parts_of([whole.text]))


def _hints_in(part: Part, hints: tuple[Hint, ...]) -> tuple[Hint, ...]:
    """A hint is a tuple that starts with its offset, so they are in order."""
    own = hints[bisect.bisect(hints, (part.origin,)) : bisect.bisect(hints, (part.end,))]
    shift = part.origin
    return tuple(
        Hint(start - shift, end - shift, role, max(particle - shift, NO_PARTICLE))
        for start, end, role, particle in own
    )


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
