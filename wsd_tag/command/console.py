"""A command's output, log and errors, made fit for any terminal, pipe and encoding."""

import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TextIO

from wsd_tag.errors import WsdError
from wsd_tag.escapes import printable

_PACKAGES = ("common", "fofe_wsd", "hcan", "experiments", "wsd_tag")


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


class Output:
    """Standard output. `opening` waits for the first other text, in case there is an error."""

    def __init__(self, is_for_programs: bool, opening: str = "") -> None:
        self._in_bytes = is_for_programs and not sys.stdout.isatty()
        self._opening = opening

    def write(self, text: str) -> None:
        text, self._opening = self._opening + text, ""
        if self._in_bytes:
            sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        else:
            sys.stdout.write(text.replace("\r\n", "\n"))

    def flush(self) -> None:
        sys.stdout.flush()


def _set_up() -> None:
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


def run(main: Callable[[Sequence[str]], None]) -> NoReturn:
    """Runs a command. What the user can fix ends in one line and a non-zero exit."""
    _set_up()
    try:
        main(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except (WsdError, OSError) as error:
        one_line = " ".join(str(error).split())
        print("error:", printable(one_line), file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
    sys.exit(0)
