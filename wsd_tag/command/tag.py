"""Tags English text with WordNet 3.0 senses.

wsd-tag "She paid the money into the bank."
wsd-tag book.txt > book.jsonl

An argument is a file, or else a text; one that looks like a file's name must be a file. Without
any, or for -, it reads standard input. A terminal gets a table, and a pipe gets JSON Lines.
Without --model_dir it uses the shipped model. This is also python -m experiments.tag.
"""

import dataclasses
import json
import sys
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wsd_tag.command import console, flags
from wsd_tag.command.columns import aligned
from wsd_tag.command.inputs import inputs_of
from wsd_tag.escapes import printable_line
from wsd_tag.folder import FolderSettings
from wsd_tag.settings import Settings, setting
from wsd_tag.tagging.tagger import load

if TYPE_CHECKING:
    from wsd_tag.tagging.words import Word

_SENSE_FIELDS = ("lemma", "pos", "sense_key", "offset", "synset_name")


@dataclasses.dataclass(frozen=True)
class TagSettings(Settings):
    format: str = setting("auto", "How to print.", choices=("auto", "table", "json"))
    encoding: str = setting("utf-8", "Of files and standard input, such as utf-16 or cp1252.")


class _JsonLines:
    """Writes each sense's fields once, as `json.dumps` on every word would slow the command."""

    def __init__(self) -> None:
        self._written_senses: dict[tuple[str, str, str], str] = {}

    def __call__(self, words: list[Word], source: str | int) -> str:
        written_source = json.dumps(source)
        quoted = json.encoder.encode_basestring_ascii
        return "\n".join(
            f'{{"source": {written_source}, "text": {quoted(word.text)}, '
            f'"start": {word.start}, "end": {word.end}, '
            f'{self._sense_fields(word)}, "probability": {word.probability:.4f}}}'
            for word in words
        )

    def _sense_fields(self, word: Word) -> str:
        sense = word.lemma, word.pos, word.sense_key  # words may share a corpus's own label
        if sense not in self._written_senses:
            fields = {name: getattr(word, name) for name in _SENSE_FIELDS}
            self._written_senses[sense] = json.dumps(fields)[1:-1]  # without the braces
        return self._written_senses[sense]


def _table(words: list[Word]) -> str:
    rows = [["word", "synset", "sense key", "p"]]
    definitions = ["definition"]
    for word in words:
        text = unicodedata.normalize("NFC", " ".join(word.text.split()))  # an accent has no width
        rows.append([text, word.synset_name or "-", word.sense_key, f"{word.probability:.2f}"])
        definitions.append(printable_line(word.definition))
    lines = zip(aligned(rows).split("\n"), definitions, strict=True)
    return "\n".join(f"{columns}  {definition}" for columns, definition in lines)


def main(argv: Sequence[str]) -> None:
    arguments = flags.parse(argv, __doc__, FolderSettings, TagSettings, positional=None)
    settings = arguments.settings(TagSettings)
    to_terminal = sys.stdout.isatty()
    as_table = settings.format == "table" or (settings.format == "auto" and to_terminal)
    inputs = inputs_of(arguments.positional or ["-"], settings.encoding or "utf-8")
    from tqdm import tqdm

    tagger = load(arguments.optional("model_dir"))
    json_lines = _JsonLines()
    hide_bar = True if to_terminal else None  # None shows it where standard error is a terminal
    with tqdm(unit=" words", unit_scale=True, delay=2, disable=hide_bar) as progress:
        for source, blocks in inputs:
            for words in filter(None, tagger.tag_stream(blocks)):
                print(_table(words) if as_table else json_lines(words, source), flush=True)
                progress.update(len(words))


def command() -> None:
    console.run(main)
