"""A command's output and log, made fit for any terminal, pipe and encoding."""

import io
import logging
import sys
from typing import Any, TextIO

from common.escapes import printable

_PACKAGES = ("common", "fofe_wsd", "hcan", "experiments")


class _PrintableOutput:
    """A text stream that spells out control characters. Its `buffer` takes bytes as they are."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def set_up() -> None:
    """Holds for the rest of the process, so only a command's entry point calls it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error always does
        sys.stdout = _PrintableOutput(sys.stdout)

    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    for package in _PACKAGES:
        logger = logging.getLogger(package)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
