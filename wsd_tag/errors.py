"""The one exception for problems that the user can fix."""

import contextlib
from collections.abc import Iterator


class WsdError(Exception):
    """Bad input or a failed environment. The message is one line: the place, then the cause."""


@contextlib.contextmanager
def reading(path: object, *damage: type[Exception]) -> Iterator[None]:
    """Turns failures to read `path` into a `WsdError`. `damage` lists the parser's exceptions."""
    faults: tuple[type[Exception], ...] = (EOFError, *damage)
    try:
        yield
    except UnicodeDecodeError as error:
        cause = f"it has the byte {error.object[error.start]:#x}"
        raise WsdError(f"{path}: not UTF-8 text ({cause}); save it as UTF-8") from None
    except OSError as error:
        raise WsdError(f"{path}: {error.strerror or error}") from None
    except faults as error:
        raise WsdError(f"{path}: damaged or in the wrong format ({error})") from None
