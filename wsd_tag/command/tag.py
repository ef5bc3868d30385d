"""Tags English text with WordNet 3.0 senses.

wsd-tag "She paid the money into the bank."
wsd-tag book.txt > book.jsonl
wsd-tag --column=text --id=id --format=csv tickets.csv > senses.csv

An argument is a file, or else a text; one that looks like a file's name must be a file. Without
any, or for -, it reads standard input. A terminal gets a table, and a pipe gets JSON Lines.
This is also python -m experiments.tag.
"""

import dataclasses
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence

from wsd_tag.command import console, flags, pieces
from wsd_tag.command.formats import page, plain, treebank
from wsd_tag.command.formats.fields import FIELDS, Format
from wsd_tag.command.inputs import Input, inputs_of
from wsd_tag.command.pieces import Piece
from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting
from wsd_tag.shipped import ModelSettings, chosen_folder
from wsd_tag.tagging.tagger import load, load_folder

_FORMATS: dict[str, type[Format]] = {
    "table": plain.Table,
    "json": plain.JsonLines,
    "csv": plain.Csv,
    "conllu": treebank.Conllu,
    "html": page.Page,
}


@dataclasses.dataclass(frozen=True)
class TagSettings(Settings):
    encoding: str = setting("utf-8", "Of files and standard input, such as utf-16 or cp1252.")
    column: str = setting("", "Tag this column of a CSV, TSV or JSON Lines file, row by row.")
    id: str = setting("", "The column that names each row. Without it, rows are numbered from 1.")
    lines: bool = setting(False, "Answer each line as it arrives, as a text of its own.")
    format: str = setting("auto", "How to print.", choices=("auto", *_FORMATS))
    fields: tuple[str, ...] = setting(("auto",), "What to print.", choices=("auto", *FIELDS))
    min_confidence: float = setting(
        0.0, "Leave out the words with less confidence.", at_least=0, at_most=1
    )
    jobs: int = setting(1, "Processes that tag.", at_least=1, at_most=256)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.id and not self.column:
            raise WsdError("--id: needs --column, to say which column holds the text")
        if self.lines and self.column:
            raise WsdError("--lines: takes each line as a text, so it has no --column")
        if self.format == "html" and self.fields != ("auto",):
            raise WsdError("--fields: has no use with --format=html")


def main(argv: Sequence[str]) -> None:
    arguments = flags.parse(argv, __doc__, ModelSettings, TagSettings, positional=None)
    folder = chosen_folder(arguments)
    settings = arguments.settings(TagSettings)
    inputs = inputs_of(arguments.positional or ["-"], settings.encoding or "utf-8")
    is_typed = len(inputs) == 1 and inputs[0].is_typed and not settings.column
    by_line = settings.lines or is_typed
    writer = _writer(settings, by_line)
    from tqdm import tqdm

    tagger = load_folder(folder) if folder else load(arguments.settings(ModelSettings).model)
    output = console.Output(is_for_programs=writer.is_for_programs, opening=writer.opening())
    # None shows the bar where standard error is a terminal.
    hide_bar = True if sys.stdout.isatty() or is_typed else None
    with (
        tagger.part_tagger(settings.jobs) as tag_parts,
        tqdm(unit=" words", unit_scale=True, delay=2, disable=hide_bar) as progress,
    ):
        for group in _groups(inputs, settings, by_line):
            ahead, behind = itertools.tee(group)
            for words, piece in zip(tag_parts(own.part for own in ahead), behind, strict=True):
                progress.update(len(words))
                if settings.min_confidence:
                    words = [word for word in words if word.confidence >= settings.min_confidence]
                output.write(writer.text(piece, words))
            output.flush()
    output.write(writer.closing())
    output.flush()


def _writer(settings: TagSettings, by_line: bool) -> Format:
    name = settings.format
    if name == "auto":
        name = "table" if sys.stdout.isatty() and not settings.lines else "json"
    writer_class = plain.JsonAnswers if by_line and name == "json" else _FORMATS[name]
    has_ids = settings.column or settings.lines
    usual = [field for field in writer_class.default_fields if has_ids or field != "id"]
    fields = [own for field in settings.fields for own in (usual if field == "auto" else [field])]
    if settings.id and name != "conllu" and "id" not in fields:
        fields.insert(0, "id")
    return writer_class(list(dict.fromkeys(fields)))


def _groups(inputs: list[Input], settings: TagSettings, by_line: bool) -> Iterator[Iterable[Piece]]:
    """All of a group's answers are printed before the next one is waited for."""
    if by_line:
        return itertools.chain.from_iterable(map(pieces.line_pieces, inputs))

    def pieces_of(given: Input) -> Iterator[Piece]:
        if settings.column:
            return pieces.row_pieces(given, settings.column, settings.id)
        if settings.format == "conllu":
            return pieces.conllu_pieces(given)
        return pieces.text_pieces(given)

    return iter([itertools.chain.from_iterable(map(pieces_of, inputs))])


def command() -> None:
    console.run(main)
