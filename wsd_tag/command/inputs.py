"""What each argument of wsd-tag stands for: standard input, a file or a text."""

import functools
import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple, cast

from wsd_tag.decoding import text_blocks, text_lines
from wsd_tag.errors import WsdError, reading

_LONGEST_PATH = 1024  # characters
_ROOTED = re.compile(r"(~|\.\.?|[A-Za-z]:)?[/\\]\S")  # /a, ~/a, ../a, C:\a
_EXTENSION = re.compile(r"(?<![.\s])\.([a-z][a-z0-9]{1,7}|7z)$", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"://|@|^www\.|\.(com|org|net|edu|gov|io|uk)$", re.IGNORECASE)
_AS_TEXT = "to tag this as a text, give it on standard input"


class Input(NamedTuple):
    source: str | int  # a file's name, "-", or the number of an argument that is a text
    name: str  # for errors
    open: Callable[[], IO[bytes]]
    encoding: str | None
    is_typed: bool = False  # on a terminal

    def blocks(self) -> Iterator[str]:
        with reading(self.name), self.open() as file:
            yield from text_blocks(file, self.name, self.encoding)

    def lines(self, keep_ends: bool = False) -> Iterator[str]:
        with reading(self.name), self.open() as file:
            yield from text_lines(file, self.name, self.encoding, keep_ends)


def inputs_of(arguments: Sequence[str], encoding: str) -> list[Input]:
    """Every argument is checked now, and read only when its text is asked for."""
    if arguments.count("-") > 1:
        raise WsdError("-: standard input can be read only once")
    return [_input(argument, number, encoding) for number, argument in enumerate(arguments)]


def _input(argument: str, number: int, encoding: str) -> Input:
    if argument == "-":
        is_typed = sys.stdin is not None and sys.stdin.isatty()
        return Input(argument, "standard input", _standard_input, encoding, is_typed)
    path = os.path.expanduser(argument)
    if os.path.isdir(path):
        raise WsdError(f"{argument}: is a folder; name the files in it, or {_AS_TEXT}")
    if os.path.exists(path):
        return Input(argument, path, lambda: open(path, "rb"), encoding)
    if os.path.islink(path) or _looks_like_path(argument):
        raise WsdError(f"{argument}: no such file; {_AS_TEXT}")
    # The bytes that Python couldn't decode are put back, to be refused as a file's would be.
    content = argument.encode("utf-8", "surrogateescape")
    return Input(number, f"argument {number + 1}", functools.partial(io.BytesIO, content), None)


def _looks_like_path(argument: str) -> bool:
    """A mistyped name must not be tagged as if it were the file's text."""
    words = argument.split()
    if not words or "\n" in argument or len(argument) > _LONGEST_PATH:
        return False
    if len(words) == 1:
        return "/" in argument or "\\" in argument or bool(_EXTENSION.search(words[0]))
    # Sentences have slashes and end in addresses too, so several words need a clearer sign.
    if _ROOTED.match(argument) or os.path.isdir(os.path.dirname(argument)):
        return True
    if _WEB_ADDRESS.search(words[-1]):
        return False
    return bool(_EXTENSION.search(words[-1])) or argument.endswith(("/", "\\"))


def _standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise WsdError("standard input is closed; give a text or a file")
    if sys.stdin.isatty():
        end_keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        print(f"Type lines of text, then {end_keys} to end; or see --help.", file=sys.stderr)
    # Python would close its own file as it exits, and can't while a thread waits to read that.
    return cast(Any, sys.stdin).detach()
