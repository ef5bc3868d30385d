"""The one rule for every flag that names an output.

A file is replaced only if it is empty or an earlier output of the same kind. Anything else needs
--overwrite, which still takes no input and no read-only file. A stream is appended to.
"""

import dataclasses
import gzip
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from common.files import files_under, is_read_only, require_writable, staged
from common.formats.keys import read_keys
from common.formats.readers import XML_SUFFIXES, corpus_files, is_json_lines, key_file
from common.resources import load, store
from common.training.folder import CONTENTS
from wsd_tag.errors import WsdError, reading
from wsd_tag.folder import MANIFEST
from wsd_tag.settings import Settings, setting

STANDARD_OUTPUT = "-"
_GOLD_WORD = re.compile(r"(?<![a-z])gold(?![a-z])", re.IGNORECASE)
_GOLD_SUFFIX = re.compile(r"\.gold\.key(\.txt)?(\.gz)?$", re.IGNORECASE)
_DESCRIPTORS = re.compile(r"/dev/fd|/proc/\d+/fd")
_MOST_LINKS = 40


@dataclasses.dataclass(frozen=True)
class OverwriteSettings(Settings):
    overwrite: bool = setting(
        False, "Replace a file that isn't an earlier output. An input is never replaced."
    )


class Output:
    """A place that a command may write to. Make it before the long work, as that checks it.

    `is_earlier` tells whether a file is an output of this `kind`. `inputs` are the files that the
    command reads, or would read if they existed. Only with `is_corpus` may the output have the
    name of a corpus or a gold key.
    """

    def __init__(
        self,
        name: str | Path,
        kind: str,
        is_earlier: Callable[[Path], bool],
        overwrite: bool = False,
        inputs: Iterable[Path] = (),
        is_corpus: bool = False,
    ) -> None:
        self.name, self.path = str(name), Path(name).expanduser()
        self._kind, self._is_earlier, self._overwrite = kind, is_earlier, overwrite
        self._inputs = list(inputs)
        self._is_corpus = is_corpus
        self._descriptor = 1 if name == STANDARD_OUTPUT else _descriptor_of(self.path)
        self._check()

    def write(self, content: bytes | Iterable[bytes]) -> None:
        blocks = [content] if isinstance(content, bytes) else content
        self._check()  # again, as a file may have appeared during the work
        if self.name == STANDARD_OUTPUT:
            sys.stdout.flush()
            sys.stdout.buffer.writelines(blocks)
        elif self._descriptor is not None:
            sys.stdout.flush()
            with open(self._descriptor, "wb", closefd=False) as stream:
                stream.writelines(blocks)
        elif self.is_stream:
            with self.path.open("wb") as stream:
                stream.writelines(blocks)
        else:
            target = self.path.resolve()  # so a link stays a link
            with reading(self.name), staged(target) as draft:
                with draft.open("wb") as stream:
                    stream.writelines(blocks)
                if target.exists():
                    draft.chmod(target.stat().st_mode)

    @property
    def is_stream(self) -> bool:
        """An open file, a named pipe, a terminal or /dev/null."""
        return self._descriptor is not None or (self.path.exists() and not self.path.is_file())

    def _check(self) -> None:
        place = self.path if self._descriptor is None else Path(f"/dev/fd/{self._descriptor}")
        if place.is_dir() or self.name.endswith(("/", os.sep)):
            raise WsdError(f"{self.name}: the output must be a file, not a folder")
        if taken := next((path for path in self._inputs if _is_same(place, path)), None):
            raise WsdError(f"{self.name}: the output would overwrite the input {taken}")
        if self._descriptor is not None:
            with reading(self.name):
                os.fstat(self._descriptor)  # fails if it isn't open
        if self.is_stream:
            return
        target = self.path.resolve()
        if is_read_only(target):
            raise WsdError(f"{self.name}: the file is read-only")
        require_writable(target.parent)
        if not self._overwrite and (objection := self._objection(target)):
            raise WsdError(f"{self.name}: {objection}; choose another name, or add --overwrite")

    def _objection(self, target: Path) -> str:
        if not self._is_corpus:
            gold = _GOLD_WORD if target.exists() else _GOLD_SUFFIX
            if target.suffix != ".html" and any(gold.search(p.name) for p in (self.path, target)):
                return "is named as a gold key"
            if target.suffix.lower() in XML_SUFFIXES:
                return "is named as a corpus"
        if _belongs_to_a_run(target):
            return "is a file of a run folder"
        if target.exists() and target.stat().st_size and not self._is_earlier(target):
            return f"exists, and doesn't hold {self._kind}"
        return ""


def answer_ids(path: Path) -> set[str]:
    """The ids in a key file that is written as ours are, with one sense for each; else none."""
    try:
        answers = read_keys(path)
    except WsdError:
        return set()
    content = path.read_bytes()
    if path.suffix == ".gz":
        content = gzip.decompress(content)
    # A gold key in Senseval's three columns may also have one sense to a line.
    has_our_columns = all(len(line.split()) in (0, 2) for line in content.splitlines())
    has_one_sense_each = all(len(senses) == 1 for senses in answers.values())
    return set(answers) if has_our_columns and has_one_sense_each else set()


def corpus_inputs(name: str) -> list[Path]:
    """The files of the corpus that `load.corpus` reads, with its gold keys and DTDs."""
    if name in load.EVALUATION_SETS:
        path = store.evaluation_file(name)
    elif name in (*load.COMPILED_CORPORA, *load.LEXICAL_SAMPLES):
        return files_under(store.folder(name if name in load.COMPILED_CORPORA else "senseval"))
    elif name in load.CORPUS_NAMES:
        path = store.SAMPLE
    else:
        path = Path(name).expanduser()
    files = corpus_files(path)
    folders = {file.parent for file in files}
    definitions = [p for f in folders for kind in ("*.dtd", "*.ent") for p in f.glob(kind)]
    keys = [key_file(file) for file in files if not is_json_lines(file)]
    return [*files, *keys, *definitions]


def flagfiles(argv: Sequence[str]) -> list[Path]:
    words = [part for word in argv for part in word.split("=", 1)]
    named = [name for flag, name in itertools.pairwise(words) if flag.lstrip("-") == "flagfile"]
    return [Path(name).expanduser() for name in named]


def run_inputs(model_dir: str) -> list[Path]:
    """The files that a run has written, and those that it has yet to."""
    folder = Path(model_dir).expanduser()
    parts = [folder / name for name in (MANIFEST, *CONTENTS, "members")]
    return [file for part in parts for file in files_under(part)]


def _belongs_to_a_run(path: Path) -> bool:
    return any(
        path.relative_to(folder).parts[0] in (MANIFEST, *CONTENTS) and (folder / MANIFEST).exists()
        for folder in path.parents
    )


def _is_same(first: Path, second: Path) -> bool:
    """Through links of both kinds. Neither file need exist."""
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    # Case is ignored, as it is by the usual file systems of macOS and Windows.
    return str(first.resolve()).casefold() == str(second.resolve()).casefold()


def _descriptor_of(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Opening the name would empty it."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and _DESCRIPTORS.fullmatch(str(path.parent.resolve())):
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise WsdError(f"{path}: the links form a loop")
