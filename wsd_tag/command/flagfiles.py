"""Flagfiles. Ours may be bundled, or lie beside their includer, where absl would not look."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wsd_tag.decoding import text_lines
from wsd_tag.errors import WsdError, reading

_COMMENT = re.compile(r"(^|\s)(#|//).*")
_QUOTED_VALUE = re.compile(r"""^(?P<flag>--?\w+=)(?P<quote>["'])(?P<value>.*)(?P=quote)$""")
_FLAG_NAME = re.compile(r"^(--?\w+)(\s*=\s*|\s+)")


class Argument(NamedTuple):
    text: str
    is_from_file: bool


def expanded(
    argv: Sequence[str], bundled: Path | None, includers: tuple[Path, ...] = ()
) -> Iterator[Argument]:
    """The arguments, with each flagfile's lines in its place.

    `includers` are the flagfiles that led to `argv`, the outermost first.
    """
    remaining = iter(argv)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        if flag not in ("--flagfile", "-flagfile"):
            yield Argument(argument, is_from_file=bool(includers))
            continue
        name = value if equals else next(remaining, "")
        path = _find(name, bundled, includers)
        if path in includers:
            raise WsdError(f"{path}: the flagfile includes itself")
        yield from expanded(_flags_in(path), bundled, (*includers, path))


def _flags_in(flagfile: Path) -> list[str]:
    """Each flag as --name=value, though a line may have spaces, or quotes as in a shell."""
    flags = []
    with reading(flagfile), flagfile.open("rb") as file:
        for line in text_lines(file, flagfile):
            flag = _COMMENT.sub("", line).strip()
            if flag:
                flag = _FLAG_NAME.sub(r"\1=", flag)
                flags.append(_QUOTED_VALUE.sub(r"\g<flag>\g<value>", flag))
    if not flags:
        raise WsdError(f"{flagfile}: holds no flags")
    return flags


def _find(name: str, bundled: Path | None, includers: tuple[Path, ...]) -> Path:
    """Looks beside the including file, then in the working directory, then among the bundled."""
    path = Path(name).expanduser()
    places = []
    if includers:
        places.append(includers[-1].parent / path)
    places.append(path)
    if bundled and path.parent in (Path(), Path("experiments/configs")):
        places.append(bundled / (path.name.removesuffix(".cfg") + ".cfg"))
    for place in places:
        if place.is_file():
            return place.resolve()
    if not bundled:
        raise WsdError(f"{name}: no such flagfile")
    names = ", ".join(sorted(file.stem for file in bundled.glob("*.cfg")))
    raise WsdError(f"{name}: no such flagfile; the bundled ones are {names}")
