"""Bytes to text, in the encoding that the user names. What doesn't fit is refused by its line."""

import codecs
import contextlib
import io
import re
from collections.abc import Iterator
from typing import IO

from wsd_tag.errors import WsdError, reading

_BYTE_ORDER_MARK = "\ufeff"
_BLOCK_CHARACTERS = 1 << 16
# A byte outside the encoding is read as the lone surrogate that lies this far above it.
_STRAY_BYTES = 0xDC00
_MARK_STRAY_BYTES = "wsd_mark_stray_bytes"
# Those surrogates, and the zero bytes of UTF-16 that is read in another encoding.
_NOT_TEXT = re.compile("[\0\udc00-\udcff]")
_MISREAD_UTF16_MARKS = ("\udcff\udcfe", "\udcfe\udcff", "ÿþ", "þÿ")


def text_lines(
    file: IO[bytes], name: object, encoding: str | None = None, keep_ends: bool = False
) -> Iterator[str]:
    """The file's lines, without byte order marks. `name` stands for it in errors.

    `encoding` is the value of the command's --encoding; None is UTF-8, where it has no such flag.
    """
    with _as_text(file, name, encoding, newline="" if keep_ends else None) as lines:
        for number, line in enumerate(lines, 1):
            _require_text(line, name, number, encoding)
            yield (line if keep_ends else line.removesuffix("\n")).lstrip(_BYTE_ORDER_MARK)


def text_blocks(file: IO[bytes], name: object, encoding: str | None = None) -> Iterator[str]:
    """Like `text_lines`, but all of the text after a byte order mark, in pieces of bounded size."""
    with _as_text(file, name, encoding, newline="") as text:
        line_number = 1
        block = text.read(_BLOCK_CHARACTERS).removeprefix(_BYTE_ORDER_MARK)
        while block:
            _require_text(block, name, line_number, encoding)
            yield block
            line_number += block.count("\n")
            block = text.read(_BLOCK_CHARACTERS)


def _mark_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """Like Python's surrogateescape, which gives up on UTF-16's stray bytes below 128."""
    assert isinstance(error, UnicodeDecodeError)
    return chr(_STRAY_BYTES + error.object[error.start]), error.end


codecs.register_error(_MARK_STRAY_BYTES, _mark_stray_bytes)


@contextlib.contextmanager
def _as_text(
    file: IO[bytes], name: object, encoding: str | None, newline: str | None
) -> Iterator[IO[str]]:
    try:
        text = io.TextIOWrapper(file, encoding or "utf-8", _MARK_STRAY_BYTES, newline)
    except LookupError:
        raise WsdError(f"--encoding={encoding}: not a text encoding") from None
    with reading(name), text:
        try:
            yield text
        except UnicodeError as error:  # UTF-16 or UTF-32 that doesn't say its byte order
            cause = getattr(error, "reason", str(error)).replace("BOM", "a byte order mark")
            raise _not_text(name, 1, encoding, cause.lower(), "utf-16-le") from None


def _require_text(text: str, name: object, first_line: int, encoding: str | None) -> None:
    if first_line == 1 and text.startswith(_MISREAD_UTF16_MARKS):
        raise _not_text(name, 1, encoding, "it starts with UTF-16's byte order mark", "utf-16")
    fault = _NOT_TEXT.search(text)
    if not fault:
        return
    line_number = first_line + text.count("\n", 0, fault.start())
    if "\0" in text:
        cause = "it has zero bytes, as UTF-16 and binary files do"
        raise _not_text(name, line_number, encoding, cause, "utf-16-le")
    cause = f"it has the byte {ord(fault[0]) - _STRAY_BYTES:#x}"
    raise _not_text(name, line_number, encoding, cause, "cp1252")


def _not_text(
    name: object, line_number: int, encoding: str | None, cause: str, likely_encoding: str
) -> WsdError:
    remedy = "save it as UTF-8"
    if encoding:
        remedy += ", or name its encoding"
        if codecs.lookup(encoding).name != likely_encoding:
            remedy += f", such as --encoding={likely_encoding}"
    expected = (encoding or "utf-8").upper()
    return WsdError(f"{name}, line {line_number}: not {expected} text ({cause}); {remedy}")
