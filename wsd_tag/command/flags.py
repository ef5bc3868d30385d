"""Flags from settings classes, and flagfiles."""

import dataclasses
import re
import textwrap
import typing
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from wsd_tag.arguments import Arguments
from wsd_tag.decoding import text_lines
from wsd_tag.errors import WsdError, reading
from wsd_tag.settings import Settings

_COMMENT = re.compile(r"(^|\s)(#|//).*")
_QUOTED_VALUE = re.compile(r"""^(?P<flag>--?\w+=)(?P<quote>["'])(?P<value>.*)(?P=quote)$""")
_FLAG_NAME = re.compile(r"^(--?\w+)(\s*=\s*|\s+)")


def parse(
    argv: Sequence[str],
    doc: str | None,
    *groups: type[Settings],
    positional: Sequence[str] | None = (),
    ignoring: Sequence[type[Settings]] = (),
    bundled: Path | None = None,
) -> Arguments:
    """Reads the flags that `groups` declare. With --help, prints them after `doc` and exits.

    A flagfile may also hold the flags of `ignoring`, so that two commands can share it.
    `positional` names the other arguments; None allows any number. The flagfiles in the folder
    `bundled` can be given by name.
    """
    if {"-h", "-help", "--help", "--helpfull"} & set(argv):
        print(_help(doc or "", groups))
        raise SystemExit(0)
    values = flags.FlagValues()  # absl's global one would collide between commands
    items = {}
    for group in groups:
        for field in dataclasses.fields(group):
            define = _DEFINERS.get(field.type, flags.DEFINE_list)
            define(field.name, None, field.metadata["help"], flag_values=values)
            if define is flags.DEFINE_list:
                items[field.name] = typing.get_args(field.type)[0]
    foreign = {f.name for group in ignoring for f in dataclasses.fields(group)} - set(values)
    foreign |= {f"no{name}" for name in foreign}
    words = [
        word
        for word, in_file in _expanded(argv, (), bundled)
        if not (in_file and word.lstrip("-").partition("=")[0] in foreign)
    ]
    try:
        rest = values(["", *words])[1:]
    except flags.Error as error:
        raise WsdError(str(error)) from None
    if positional is not None and len(rest) != len(positional):
        wanted = " ".join(positional) or "only flags, written --name=value"
        raise WsdError(f"expected {wanted}, but got {' '.join(rest) or 'nothing'}; see --help")
    present = [name for name in values if values[name].present]
    present.sort(key=lambda name: _last_mention(name, words))
    given: dict[str, Any] = {name: values[name].value for name in present}
    for name in items.keys() & given.keys():
        try:
            given[name] = tuple(map(items[name], given[name]))
        except ValueError as error:
            raise WsdError(f"--{name}: {error}") from None
    for field in (field for group in groups for field in dataclasses.fields(group)):
        if "choices" in field.metadata and isinstance(given.get(field.name), str):
            given[field.name] = given[field.name].lower()
    arguments = Arguments(given, tuple(rest), bundled)
    for group in groups:
        arguments.settings(group)
    return arguments


def _last_mention(name: str, words: Sequence[str]) -> int:
    flag = re.compile(rf"--?(no)?{name}(=|$)")
    return max((place for place, word in enumerate(words) if flag.match(word)), default=-1)


def peek(argv: Sequence[str], name: str, bundled: Path | None = None) -> str:
    """The last value of one flag, for a command whose other flags depend on it."""
    text = " ".join(word for word, _ in _expanded(argv, (), bundled))
    return ["", *re.findall(rf"(?:^| )--?{name}[= ](\S+)", text)][-1].lower()


_DEFINERS: dict[Any, Callable[..., Any]] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_boolean,
}


def _expanded(
    argv: Sequence[str], parents: tuple[Path, ...], bundled: Path | None
) -> Iterator[tuple[str, bool]]:
    """Puts each flagfile's lines in its place, marked. absl looks only in the working directory."""
    words = iter(argv)
    for word in words:
        flag, equals, name = word.partition("=")
        if flag not in ("--flagfile", "-flagfile"):
            yield word, bool(parents)
            continue
        path = _find_flagfile(name if equals else next(words, ""), parents, bundled)
        if path in parents:
            raise WsdError(f"{path}: the flagfile includes itself")
        yield from _expanded(_flags_in(path), (*parents, path), bundled)


def _flags_in(flagfile: Path) -> list[str]:
    """Each flag as --name=value, though a line may have spaces, or quotes as in a shell."""
    with reading(flagfile), flagfile.open("rb") as file:
        lines = [_COMMENT.sub("", line).strip() for line in text_lines(file, flagfile)]
    found = [_FLAG_NAME.sub(r"\1=", line) for line in lines if line]
    found = [_QUOTED_VALUE.sub(r"\g<flag>\g<value>", flag) for flag in found]
    if not found:
        raise WsdError(f"{flagfile}: holds no flags")
    return found


def _find_flagfile(name: str, parents: tuple[Path, ...], bundled: Path | None) -> Path:
    path = Path(name).expanduser()
    options = [parent.parent / path for parent in parents[-1:]] + [path]
    if bundled and path.parent in (Path(), Path("experiments/configs")):
        options.append(bundled / (path.name.removesuffix(".cfg") + ".cfg"))
    for option in options:
        if option.is_file():
            return option.resolve()
    if not bundled:
        raise WsdError(f"{name}: no such flagfile")
    names = ", ".join(sorted(file.stem for file in bundled.glob("*.cfg")))
    raise WsdError(f"{name}: no such flagfile; the bundled ones are {names}")


def _help(doc: str, groups: Sequence[type[Settings]]) -> str:
    lines = [doc.strip()]
    if groups:
        lines += ["", "  --flagfile=FILE", "      Flags from a file, or a bundled one by name."]
    for group in groups:
        lines.append("")
        for field in dataclasses.fields(group):
            default, text = field.default, field.metadata["help"]
            shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
            if "choices" in field.metadata:
                text += f" Values: {', '.join(field.metadata['choices'])}."
            lines.append(f"  --{field.name}={shown}")
            lines += textwrap.wrap(text, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)
