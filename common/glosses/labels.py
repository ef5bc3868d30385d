"""A folder of model-labelled text: how a teacher's knowledge reaches a student."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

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
from wsd_tag.glosses.candidates import ambiguous_only
from wsd_tag.glosses.system import GlossSystem
from wsd_tag.instances import Instances, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.settings import Settings, setting
from wsd_tag.vocabulary import Vocabulary

RECORD = "labels.json"  # what the labels were made from
SENSES = "senses.npz"  # the teacher's sense vectors
PASSAGES = "passages.json"  # the text of each shard
_RECORD_FIELDS = {"text", "overlap", "inventory", "fingerprint"}
_INSTANCE_ARRAYS = [
    field.name for field in dataclasses.fields(Instances) if field.name != "targets"
]


@dataclasses.dataclass(frozen=True)
class LabelSettings(Settings):
    labels: str = setting("", "The folder of model-labelled text.", path=True)
    shards: int = setting(40, "How many of its shards; the most useful come first.", at_least=1)


class Lesson(NamedTuple):
    """Instances of ambiguous words, and what a model should make of them."""

    instances: Instances  # without their `targets`, if they were read from a shard
    probabilities: np.ndarray  # of each instance's senses by rank, end to end

    @classmethod
    def from_table(cls, instances: Instances, table: np.ndarray) -> Self:
        """`table` is [instances, ranks]. What lies beyond each word's senses is dropped."""
        is_sense = np.arange(table.shape[1]) < instances.sense_count[:, None]
        return cls(instances, table[is_sense])

    @classmethod
    def from_gold(
        cls, sentences: Sequence[Sentence], vocabulary: Vocabulary, inventory: Inventory
    ) -> Self:
        """Gives 1 to each sense with which a target is labelled, and 0 to its others."""
        instances = encode(ambiguous_only(sentences, inventory), vocabulary, inventory)
        return cls.from_table(instances, instances.gold(inventory).astype(np.float32))

    @classmethod
    def from_teacher(
        cls, teacher: GlossSystem, sentences: Sequence[Sentence], vocabulary: Vocabulary
    ) -> Self:
        """Its probabilities for the ambiguous targets."""
        inventory = teacher.inventory
        instances = encode(ambiguous_only(sentences, inventory), vocabulary, inventory)
        every_instance = np.arange(len(instances.word))
        width = int(instances.sense_count.max())
        scores = teacher.ambiguous_scores(sentences, instances, every_instance, width)
        return cls.from_table(
            instances, teacher.probabilities(instances, scores, teacher.calibration)
        )


class Labels:
    """The folder's files. Each shard is an array file that holds one `Lesson`."""

    def __init__(self, settings: LabelSettings) -> None:
        self.folder = Path(settings.labels).expanduser()
        self.shards = [self.folder / f"{number:04}.npz" for number in range(settings.shards)]

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def missing_shards(self) -> list[Path]:
        return [shard for shard in self.shards if not shard.exists()]

    def read(self, name: str = RECORD) -> Any:
        """The content of a JSON file."""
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
        """Refuses labels that are unfinished, or were made for a run with other data.

        `overlap` is the fingerprint of the run's overlap filter, and `inventory` the provenance of
        its inventory, if that has one.
        """
        record = self.record()
        if record["overlap"] != overlap:
            raise WsdError(
                f"{self.folder}: was filtered against other development or test data; label again"
            )
        if record["inventory"] != (inventory or {}).get("fingerprint"):
            raise WsdError(f"{self.folder}: has the senses of another inventory")
        if missing := self.missing_shards():
            raise WsdError(
                f"{missing[0]}: not labelled yet; run experiments.label, or lower --shards"
            )
        return {
            "source": f"model-labelled: {len(self.shards)} shards of {', '.join(record['text'])}",
            "fingerprint": fingerprint([record["fingerprint"], len(self.shards)]),
        }

    def senses(self) -> np.ndarray:
        """The teacher's vector for each of the synsets of `Candidates`."""
        return _read_arrays(self.folder / SENSES, "vectors")["vectors"]

    def save(self, shard: Path, lesson: Lesson, vocabulary: Vocabulary) -> None:
        """`vocabulary` is the one that the lesson's token ids refer to."""
        arrays = {
            name: getattr(lesson.instances, name).astype(np.int32) for name in _INSTANCE_ARRAYS
        }
        arrays["probabilities"] = lesson.probabilities
        arrays["vocabulary"] = pack_lines(vocabulary.words)
        self.write(shard.name, arrays)

    def lessons(self, vocabulary: Vocabulary) -> Iterator[Lesson]:
        """Each shard's, with its tokens as ids in the student's `vocabulary`."""
        for shard in self.shards:
            arrays = _read_arrays(shard, "vocabulary", "probabilities", *_INSTANCE_ARRAYS)
            shard_words = unpack_lines(arrays["vocabulary"])
            student_ids = np.array(vocabulary.ids(shard_words), np.int32)
            fields = {name: arrays[name] for name in _INSTANCE_ARRAYS}
            fields["tokens"] = student_ids[arrays["tokens"]]
            yield Lesson(Instances(targets=[], **fields), arrays["probabilities"])


def _read_arrays(path: Path, *required: str) -> Arrays:
    arrays = load_arrays(path, path)
    require_arrays(arrays, required, path)
    return arrays
