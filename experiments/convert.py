"""Writes a corpus as unified XML with its key file, or as JSON Lines.

python -m experiments.convert IN OUT

IN is a file or folder in any format that we read, or a name such as ALL or semcor. OUT ends in
.xml or .jsonl. The labels of NAME.data.xml go to NAME.gold.key.txt.
"""

import functools
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from common.formats import json_lines, unified
from common.formats.keys import key_bytes
from common.formats.readers import key_file
from common.resources import load
from experiments import cli, outputs
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, gold_of, targets_of

log = logging.getLogger("experiments.convert")

type _Content = Callable[[], Iterable[bytes]]  # makes a file in blocks, as often as it is called


def _contents(sentences: list[Sentence], path: Path) -> dict[Path, _Content]:
    gold = gold_of(sentences)
    if path.suffix.lower() == json_lines.SUFFIX:
        return {path: lambda: json_lines.written(sentences)}
    contents: dict[Path, _Content] = {path: lambda: unified.written(sentences)}
    if gold:
        contents[key_file(path)] = lambda: [key_bytes(gold, "")]
    elif key_file(path).exists():
        raise WsdError(f"{key_file(path)}: would be taken for the labels of {path.name}; move it")
    return contents


def _holds(content: _Content, path: Path) -> bool:
    with path.open("rb") as file:
        return all(file.read(len(block)) == block for block in content()) and not file.read(1)


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, outputs.OverwriteSettings, positional=("IN", "OUT"))
    corpus, name = arguments.positional
    path = Path(name).expanduser()
    if path.suffix.lower() not in (".xml", json_lines.SUFFIX):
        raise WsdError(f"{name}: must end in .xml or {json_lines.SUFFIX}")
    overwrite = arguments.settings(outputs.OverwriteSettings).overwrite
    inputs = [*outputs.corpus_inputs(corpus), *outputs.flagfiles(argv)]
    sentences = load.corpus(corpus).value
    contents = _contents(sentences, path)

    # Both files are checked before either is written.
    checked = [
        outputs.Output(
            file,
            "this corpus",
            functools.partial(_holds, content),
            overwrite,
            inputs,
            is_corpus=True,
        )
        for file, content in contents.items()
    ]
    for output, content in zip(checked, contents.values(), strict=True):
        output.write(content())
    log.info("%s: %d instances", " and ".join(map(str, contents)), len(targets_of(sentences)))


if __name__ == "__main__":
    cli.run(main)
