"""Key files: on each line an instance id, then its senses. A name ending in .gz is compressed."""

import gzip
from pathlib import Path

from common.formats.collector import collector_paused
from common.formats.instance_ids import distinct_ids
from common.formats.key_lines import KeyLines
from wsd_tag.records import Answers


@collector_paused()
def read_keys(path: Path) -> Answers:
    """Each instance's senses, without their weights. `KeyLines` has the forms of a line."""
    instances = KeyLines(path).instances()
    return dict(zip(distinct_ids(instances), map(tuple, instances.values()), strict=True))


def key_bytes(answers: Answers, name: str) -> bytes:
    """The content of a key file called `name`. Equal answers give equal bytes."""
    text = "".join(f"{id} {' '.join(senses)}\n" for id, senses in answers.items()).encode()
    return gzip.compress(text, mtime=0) if name.endswith(".gz") else text
