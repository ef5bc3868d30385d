"""Key files: on each line an instance id, then its senses. A name ending in .gz is compressed."""

import gzip
import zlib
from pathlib import Path

from common.corpora.records import Answers, key_pos
from common.errors import WsdError, reading
from common.files import staged


def normal_label(label: str) -> str:
    """Sense keys are lower case. Other labels stay as they are."""
    return label.lower() if key_pos(label) else label


def read_keys(path: Path) -> Answers:
    """Lines that repeat an id add to its senses, as in the official scorer."""
    answers: dict[str, tuple[str, ...]] = {}
    opener = gzip.open if path.suffix == ".gz" else open
    with reading(path, zlib.error), opener(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            fields = line.split()
            if len(fields) == 1 or "\0" in line:
                raise WsdError(f"{path}, line {number}: expected an id, a space and a sense")
            if fields:
                senses = (*answers.get(fields[0], ()), *map(normal_label, fields[1:]))
                answers[fields[0]] = tuple(dict.fromkeys(senses))
    if not answers:
        raise WsdError(f"{path}: holds no answers")
    return answers


def key_bytes(answers: Answers, name: str) -> bytes:
    """The content of a key file called `name`. Equal answers give equal bytes."""
    text = "".join(f"{id} {' '.join(senses)}\n" for id, senses in answers.items()).encode()
    return gzip.compress(text, mtime=0) if name.endswith(".gz") else text


def write_keys(answers: Answers, path: Path) -> None:
    content = key_bytes(answers, path.name)
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    with staged(path.resolve()) as draft:
        draft.write_bytes(content)
