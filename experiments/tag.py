"""Tags English text with WordNet 3.0 senses.

wsd-tag "She paid the money into the bank."
wsd-tag book.txt > book.jsonl

An argument is a UTF-8 file, or else a text. Without any, or for -, it reads standard input. A
terminal gets a table, and a pipe gets JSON Lines. Without --model_dir it uses the shipped model.
This is also python -m experiments.tag.
"""

import dataclasses
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import IO, TYPE_CHECKING

from common.errors import WsdError, reading
from common.settings import Settings, setting
from common.training.settings import FolderSettings
from experiments import cli, predict
from experiments.report import aligned

if TYPE_CHECKING:
    from common.tagging.words import Word

_BLOCK = 1 << 16
_FILE_NAME = re.compile(
    r"[./~]\S*/\S*|/\S+|\S+\.(txt|text|md|csv|tsv|json|xml|html?)", re.IGNORECASE
)


@dataclasses.dataclass(frozen=True)
class TagSettings(Settings):
    format: str = setting("auto", "How to print.", choices=("auto", "table", "json"))


def _blocks(file: IO[bytes], name: str) -> Iterator[str]:
    """Offsets count characters after any byte order mark, with line ends as they are."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    with reading(name):
        while block := text.read(_BLOCK):
            if "\0" in block:
                raise WsdError(f"{name}: not UTF-8 text")
            yield block


def _source(argument: str) -> tuple[str, Iterator[str]]:
    """The input's name, and its text."""

    def from_file() -> Iterator[str]:
        with reading(argument), open(argument, "rb") as file:
            yield from _blocks(file, argument)

    if argument == "-":
        return "-", _blocks(sys.stdin.buffer, "standard input")
    if os.path.exists(argument) and not (os.path.isdir(argument) and argument.isalpha()):
        return argument, from_file()
    if _FILE_NAME.fullmatch(argument):
        raise WsdError(f"{argument}: no such file")
    return "", _blocks(io.BytesIO(os.fsencode(argument)), "an argument")


def _json(words: list[Word], source: str | int, senses: dict[str, str]) -> str:
    """`senses` keeps the fields that depend only on the sense key."""
    for word in words:
        if word.sense_key not in senses:
            names = ("lemma", "pos", "sense_key", "offset", "synset_name")
            senses[word.sense_key] = json.dumps({name: getattr(word, name) for name in names})[1:-1]
    name, quoted = json.dumps(source), json.encoder.encode_basestring_ascii
    return "\n".join(
        f'{{"source": {name}, "text": {quoted(w.text)}, "start": {w.start}, "end": {w.end}, '
        f'{senses[w.sense_key]}, "probability": {w.probability:.4f}}}'
        for w in words
    )


def _table(words: list[Word]) -> str:
    rows = [["word", "synset", "sense key", "p"]]
    rows += [
        [" ".join(w.text.split()), w.synset_name, w.sense_key, f"{w.probability:.2f}"]
        for w in words
    ]
    definitions = ["definition", *(word.definition for word in words)]
    return "\n".join(map("  ".join, zip(aligned(rows).split("\n"), definitions, strict=True)))


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, FolderSettings, TagSettings, positional=None)
    form = arguments.settings(TagSettings).format
    as_table = form == "table" or (form == "auto" and sys.stdout.isatty())
    sources = [*map(_source, arguments.positional or ["-"])]
    system = predict.load_system(predict.chosen_folder(arguments))
    from tqdm import tqdm

    from common.tagging.tagger import Tagger

    tagger, quiet = Tagger(system), True if sys.stdout.isatty() else None
    senses: dict[str, str] = {}
    with tqdm(unit=" words", unit_scale=True, delay=2, disable=quiet) as progress:
        for number, (name, blocks) in enumerate(sources):
            for words in filter(None, tagger.tag_stream(blocks)):
                print(
                    _table(words) if as_table else _json(words, name or number, senses), flush=True
                )
                progress.update(len(words))


def command() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a table's words, in a narrow locale
    cli.run(main)


if __name__ == "__main__":
    command()
