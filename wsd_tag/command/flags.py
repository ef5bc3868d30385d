"""Flags from settings classes."""

import dataclasses
import re
import textwrap
import typing
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from wsd_tag.arguments import Arguments
from wsd_tag.command import flagfiles
from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings

type Fields = dict[str, dataclasses.Field[Any]]  # by name

_HELP_FLAGS = ("-h", "-help", "--help", "--helpfull")
# A field of any other type is a tuple, which is given as a list with commas.
_DEFINERS: dict[Any, Callable[..., Any]] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_boolean,
}


class UnknownFlagError(WsdError):
    """No group of settings declares the flag."""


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
    if any(argument in _HELP_FLAGS for argument in argv):
        print(_help(doc or "", groups))
        raise SystemExit(0)
    fields = _fields_of(groups)
    ignored_names = _fields_of(ignoring).keys() - fields.keys()
    own_argv = _without_ignored(argv, ignored_names, bundled)

    values = _declared(groups)
    try:
        _, *others = values(["program", *own_argv])
    except flags.UnrecognizedFlagError as error:
        raise UnknownFlagError(str(error)) from None
    except flags.Error as error:
        raise WsdError(str(error)) from None
    if positional is not None and len(others) != len(positional):
        wanted = " ".join(positional) or "only flags, written --name=value"
        raise WsdError(f"expected {wanted}, but got {' '.join(others) or 'nothing'}; see --help")

    given_names = [name for name in values if values[name].present]
    given_names.sort(key=lambda name: _last_mention(name, own_argv))
    given = {name: _as_setting(values[name].value, fields[name]) for name in given_names}
    arguments = Arguments(given, tuple(others), bundled)
    for group in groups:
        arguments.settings(group)  # refuses an illegal value before the command starts
    return arguments


def peek(argv: Sequence[str], name: str, bundled: Path | None = None) -> str:
    """The last value of one flag, or "", for a command whose other flags depend on it."""
    command_line = " ".join(argument.text for argument in flagfiles.expanded(argv, bundled))
    values = re.findall(rf"(?:^| )--?{name}[= ](\S+)", command_line)
    return values[-1].lower() if values else ""


def _fields_of(groups: Sequence[type[Settings]]) -> Fields:
    return {field.name: field for group in groups for field in dataclasses.fields(group)}


def _without_ignored(argv: Sequence[str], ignored: set[str], bundled: Path | None) -> list[str]:
    """Expands the flagfiles, and leaves out those of their flags whose names are `ignored`."""
    negated = {f"no{name}" for name in ignored}
    kept = []
    for text, is_from_file in flagfiles.expanded(argv, bundled):
        name, _, _ = text.lstrip("-").partition("=")
        is_ignored = is_from_file and (name in ignored or name in negated)
        if not is_ignored:
            kept.append(text)
    return kept


def _declared(groups: Sequence[type[Settings]]) -> flags.FlagValues:
    values = flags.FlagValues()  # absl's global one would collide between commands
    for group in groups:
        for field in dataclasses.fields(group):
            define = _DEFINERS.get(field.type, flags.DEFINE_list)
            define(field.name, None, field.metadata["help"], flag_values=values)
    return values


def _last_mention(name: str, argv: Sequence[str]) -> int:
    flag = re.compile(rf"--?(no)?{name}(=|$)")
    return max((place for place, argument in enumerate(argv) if flag.match(argument)), default=-1)


def _as_setting(value: Any, field: dataclasses.Field[Any]) -> Any:
    """Gives a list's items their type, and takes a choice in any letter case."""
    if isinstance(value, list):
        item_type = typing.get_args(field.type)[0]
        try:
            return tuple(map(item_type, value))
        except ValueError as error:
            raise WsdError(f"--{field.name}: {error}") from None
    if "choices" in field.metadata and isinstance(value, str):
        return value.lower()
    return value


def _help(doc: str, groups: Sequence[type[Settings]]) -> str:
    lines = [doc.strip()]
    if groups:
        lines += ["", "  --flagfile=FILE", "      Flags from a file, or a bundled one by name."]
    for group in groups:
        lines.append("")
        for field in dataclasses.fields(group):
            lines += _help_lines(field)
    return "\n".join(lines)


def _help_lines(field: dataclasses.Field[Any]) -> list[str]:
    default = field.default
    shown_default = ",".join(map(str, default)) if isinstance(default, tuple) else default
    text = field.metadata["help"]
    if "choices" in field.metadata:
        text += f" Values: {', '.join(field.metadata['choices'])}."
    indent = " " * 6
    wrapped = textwrap.wrap(text, 100, initial_indent=indent, subsequent_indent=indent)
    return [f"  --{field.name}={shown_default}", *wrapped]
