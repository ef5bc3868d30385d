"""A folder of model-labelled text: how a teacher's knowledge reaches a student."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.files import fingerprint, staged
from wsd_tag.arrays import (
    Arrays,
    load_arrays,
    pack_lines,
    require_arrays,
    save_arrays,
    unpack_lines,
)
from wsd_tag.errors import WsdError, reading
from wsd_tag.instances import Instances
from wsd_tag.settings import Settings, setting
from wsd_tag.vocabulary import Vocabulary

RECORD, SENSES, PASSAGES = "labels.json", "senses.npz", "passages.json"
_RECORD_FIELDS = {"text", "overlap", "inventory", "fingerprint"}
_FIELDS = [field.name for field in dataclasses.fields(Instances) if field.name != "targets"]


@dataclasses.dataclass(frozen=True)
class LabelSettings(Settings):
    labels: str = setting("", "The folder of model-labelled text.", path=True)
    shards: int = setting(40, "How many of its shards; the most useful come first.", at_least=1)


class Lesson(NamedTuple):
    """Instances of ambiguous words, without their `targets`, and what the teacher made of them."""

    instances: Instances
    probabilities: np.ndarray  # of each instance's senses by rank, end to end


class Labels:
    def __init__(self, settings: LabelSettings) -> None:
        self.folder = Path(settings.labels).expanduser()
        self.shards = [self.folder / f"{number:04}.npz" for number in range(settings.shards)]

    def read(self, name: str = RECORD) -> Any:
        with reading(self.folder / name, ValueError):
            return json.loads((self.folder / name).read_bytes())

    def record(self) -> dict[str, Any]:
        record = self.read()
        if not (isinstance(record, dict) and record.keys() >= _RECORD_FIELDS):
            raise WsdError(f"{self.folder / RECORD}: not written by experiments.label")
        return record

    def write(self, name: str, content: Any) -> None:
        """Arrays go in an .npz file, and anything else in JSON."""
        with staged(self.folder / name) as draft:
            if name.endswith(".npz"):
                save_arrays(content, draft)
            else:
                draft.write_text(json.dumps(content, indent=1), encoding="utf-8")

    def provenance(self, overlap: str, inventory: dict[str, str] | None) -> dict[str, str]:
        """Refuses labels that are unfinished, or were made for a run with other data."""
        record = self.record()
        if record["overlap"] != overlap:
            raise WsdError(
                f"{self.folder}: was filtered against other development or test data; label again"
            )
        if record["inventory"] != (inventory or {}).get("fingerprint"):
            raise WsdError(f"{self.folder}: has the senses of another inventory")
        if missing := [shard for shard in self.shards if not shard.exists()]:
            raise WsdError(
                f"{missing[0]}: not labelled yet; run experiments.label, or lower --shards"
            )
        return {
            "source": f"model-labelled: {len(self.shards)} shards of {', '.join(record['text'])}",
            "fingerprint": fingerprint([record["fingerprint"], len(self.shards)]),
        }

    def senses(self) -> np.ndarray:
        """The teacher's vector for each row of `Candidates`."""
        return _arrays(self.folder / SENSES, "vectors")["vectors"]

    def save(self, shard: Path, lesson: Lesson, vocabulary: Vocabulary) -> None:
        arrays: Arrays = {name: getattr(lesson.instances, name).astype("i4") for name in _FIELDS}
        arrays |= {"probabilities": lesson.probabilities}
        self.write(shard.name, arrays | {"vocabulary": pack_lines(vocabulary.words)})

    def lessons(self, vocabulary: Vocabulary) -> Iterator[Lesson]:
        for shard in self.shards:
            arrays = _arrays(shard, "vocabulary", "probabilities", *_FIELDS)
            ids = np.array(vocabulary.ids(unpack_lines(arrays["vocabulary"])), np.int32)
            fields = {name: arrays[name] for name in _FIELDS} | {"tokens": ids[arrays["tokens"]]}
            yield Lesson(Instances(targets=[], **fields), arrays["probabilities"])


def _arrays(path: Path, *required: str) -> Arrays:
    arrays = load_arrays(path, path)
    require_arrays(arrays, required, path)
    return arrays
