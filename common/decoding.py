"""Bytes to text, in the encoding that the user names. What doesn't fit is refused by its line."""

import io
import re
from collections.abc import Iterator
from typing import IO

from common.errors import WsdError, reading

_BYTE_ORDER_MARK = "\ufeff"
_BLOCK_CHARACTERS = 1 << 16
# What a byte outside the encoding is read as, and the zero bytes of UTF-16 read as UTF-8.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def text_lines(file: IO[bytes], name: object, encoding: str | None = None) -> Iterator[str]:
    """The file's lines, without their ends or byte order marks. `name` stands for it in errors.

    `encoding` is the value of the command's --encoding; None is UTF-8, where it has no such flag.
    """
    with reading(name, UnicodeError), _as_text(file, encoding, newline=None) as lines:
        for number, line in enumerate(lines, 1):
            _require_text(line, name, number, encoding)
            yield line.removesuffix("\n").lstrip(_BYTE_ORDER_MARK)


def text_blocks(file: IO[bytes], name: object, encoding: str | None = None) -> Iterator[str]:
    """Like `text_lines`, but all of the text after a byte order mark, in pieces of bounded size."""
    with reading(name, UnicodeError), _as_text(file, encoding, newline="") as text:
        line_number = 1
        block = text.read(_BLOCK_CHARACTERS).removeprefix(_BYTE_ORDER_MARK)
        while block:
            _require_text(block, name, line_number, encoding)
            yield block
            line_number += block.count("\n")
            block = text.read(_BLOCK_CHARACTERS)


def _as_text(file: IO[bytes], encoding: str | None, newline: str | None) -> IO[str]:
    try:
        return io.TextIOWrapper(file, encoding or "utf-8", "surrogateescape", newline)
    except LookupError:
        raise WsdError(f"--encoding={encoding}: not a text encoding") from None


def _require_text(text: str, name: object, first_line: int, encoding: str | None) -> None:
    fault = _NOT_TEXT.search(text)
    if not fault:
        return
    line_number = first_line + text.count("\n", 0, fault.start())
    if "\0" in text:
        cause, likely_encoding = "it has zero bytes, as UTF-16 and binary files do", "utf-16"
    else:
        cause, likely_encoding = f"it has the byte {ord(fault[0]) & 0xFF:#x}", "cp1252"
    remedy = "save it as UTF-8"
    if encoding:
        remedy += f", or name its encoding, such as --encoding={likely_encoding}"
    expected = (encoding or "utf-8").upper()
    raise WsdError(f"{name}, line {line_number}: not {expected} text ({cause}); {remedy}")
