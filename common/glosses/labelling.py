"""Has a teacher label text, for a student."""

import dataclasses
import hashlib
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from common.corpora.task import TaskSettings, load_task
from common.files import fingerprint, require_writable
from common.glosses.labels import PASSAGES, RECORD, SENSES, Labels, LabelSettings, Lesson
from common.glosses.leaks import require_filtered
from common.runs import leaks
from common.startup import undisturbed
from common.text.overlap import OverlapFilter
from common.training.folder import WEIGHTS, RunFolder
from common.training.settings import PrecisionSettings
from wsd_tag import kinds
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence
from wsd_tag.settings import Settings, setting
from wsd_tag.vocabulary import Vocabulary, pieces_of

if TYPE_CHECKING:
    from common.text.sources import TextSource

log = logging.getLogger(__name__)
_TEACHER_KINDS = ("accurate", "ensemble")


@dataclasses.dataclass(frozen=True)
class TeacherSettings(Settings):
    teacher: str = setting("", "The run folder of an accurate model, or of an ensemble.")
    text: tuple[str, ...] = setting(
        ("definitions", "examples"),
        "Unlabelled text: files, folders, globs, oanc, masc, nltk:NAME, tfds:NAME, train, "
        "verbs_only (the training documents that label only verbs), and the inventory's examples "
        "and definitions.",
    )
    encoding: str = setting("utf-8", "Of the files in --text, such as cp1252 or utf-16.")
    shard_tokens: int = setting(50_000, "Tokens in a shard.", at_least=1)


@undisturbed()
def label_text(arguments: Arguments) -> None:
    """Fills the folder of labels, or goes on filling it."""
    arguments.required("labels")
    teacher = RunFolder(arguments.required("teacher"), writable=False)
    settings = arguments.settings(TeacherSettings)
    labels = Labels(arguments.settings(LabelSettings))
    task_settings = arguments.settings(TaskSettings)
    task = load_task(task_settings)
    overlap = leaks.overlap_filter(task)

    kind_name = teacher.manifest()["model"]
    if kind_name not in _TEACHER_KINDS:
        raise WsdError(f"{teacher.path}: holds a run of {kind_name}, not accurate or ensemble")
    teacher_kind = kinds.declared(kind_name)
    trained_folders = teacher_kind.trained_folders(teacher)
    teacher_kind.require_backend()
    from common.glosses import passages
    from common.text.sources import text_sources

    sources = text_sources(settings.text, task, settings.encoding)
    record = _record(trained_folders, sources, overlap, settings.shard_tokens)
    _require_new_or_same(labels, record)
    missing_shards = labels.missing_shards()
    if not missing_shards:
        log.info("%s is finished, and is left as it is.", labels.folder)
        return
    require_writable(labels.folder)
    for folder in trained_folders:
        leaks.require_unseen(task, task_settings, folder, f"the teacher {folder.path}")

    if not labels.has(PASSAGES):
        texts = passages.shards(sources, overlap, task.inventory, task.train, settings.shard_tokens)
        labels.write(RECORD, record)  # only now, so that mending a bad input isn't a change
        labels.write(PASSAGES, texts)
    require_filtered(labels, overlap)
    texts = labels.read(PASSAGES)
    if len(texts) < len(labels.shards):
        raise WsdError(f"--shards={len(labels.shards)}: the text fills only {len(texts)}")

    precision = arguments.settings(PrecisionSettings).precision
    system = teacher_kind.load(teacher, precision)
    labels.write(SENSES, {"vectors": system.sense_vectors()})
    for shard in tqdm(missing_shards, "labelling", unit="shard", disable=None):
        sentences = _sentences(texts[int(shard.stem)])
        vocabulary = _vocabulary_of(sentences)
        lesson = Lesson.from_teacher(system, sentences, vocabulary)
        labels.save(shard, lesson, vocabulary)
        log.info("%s: %d instances", shard, len(lesson.instances.word))


def _record(
    teachers: Sequence[RunFolder],
    sources: Sequence[TextSource],
    overlap: OverlapFilter,
    shard_tokens: int,
) -> dict[str, Any]:
    """What the labels are made from."""
    teacher_data = teachers[0].manifest()["data"]
    weights = "".join(hashlib.sha256(teacher.read(WEIGHTS)).hexdigest() for teacher in teachers)
    texts = [source.provenance["fingerprint"] for source in sources]
    return {
        "text": [source.name.rpartition("/")[2] for source in sources],
        "overlap": overlap.fingerprint,
        "filter": overlap.version,
        "inventory": teacher_data.get("inventory", {}).get("fingerprint"),
        "fingerprint": fingerprint([weights, texts, overlap.fingerprint, shard_tokens]),
    }


def _require_new_or_same(labels: Labels, record: dict[str, Any]) -> None:
    """Refuses a folder that holds anything but the labels that `record` describes."""
    if labels.has(RECORD):
        if labels.record()["fingerprint"] != record["fingerprint"]:
            raise WsdError(
                f"{labels.folder}: holds another teacher's or text's labels; use a new folder"
            )
    elif any(labels.folder.glob("[!.]*")):
        raise WsdError(f"{labels.folder}: holds other files; use a new folder")


def _sentences(texts: Sequence[str]) -> list[Sentence]:
    """With the targets that the front end finds. Each text is a document of its own."""
    from common.glosses import passages

    sentences = []
    for batch_number, (_, batch) in enumerate(passages.analysed(texts)):
        for sentence in batch:
            sentences.append(sentence._replace(document=f"{batch_number}.{sentence.document}"))
    return sentences


def _vocabulary_of(sentences: Sequence[Sentence]) -> Vocabulary:
    words = dict.fromkeys(word for sentence in sentences for word in sentence.words)
    return Vocabulary(piece for word in words for piece in pieces_of(word))
