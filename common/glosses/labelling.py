"""Has a teacher label text, for a student."""

import dataclasses
import hashlib
import logging

from tqdm import tqdm

from common.corpora.task import TaskSettings, load_task
from common.files import fingerprint, require_writable
from common.glosses.labels import PASSAGES, RECORD, SENSES, Labels, LabelSettings
from common.glosses.leaks import require_filtered, require_unseen_by_teacher
from common.runs import leaks
from common.startup import load_tensorflow
from common.training.settings import PrecisionSettings
from wsd_tag import kinds
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting
from wsd_tag.vocabulary import Vocabulary, pieces_of

log = logging.getLogger(__name__)
_TEACHER_KIND = "accurate"


@dataclasses.dataclass(frozen=True)
class TeacherSettings(Settings):
    teacher: str = setting("", "The run folder of an accurate model; of an ensemble, a member's.")
    text: tuple[str, ...] = setting(
        ("definitions", "examples"),
        "Unlabelled text: files, folders, globs, nltk:NAME, tfds:NAME, train, verbs_only (the "
        "training documents that label only verbs), and the inventory's examples and definitions.",
    )
    encoding: str = setting("utf-8", "Of the files in --text, such as cp1252 or utf-16.")
    shard_tokens: int = setting(50_000, "Tokens in a shard.", at_least=1)


def label_text(arguments: Arguments) -> None:
    """Fills the folder of labels, or goes on filling it."""
    arguments.required("labels")
    teacher, settings = arguments.required("teacher"), arguments.settings(TeacherSettings)
    labels = Labels(arguments.settings(LabelSettings))
    task_settings = arguments.settings(TaskSettings)
    task = load_task(task_settings)
    overlap = leaks.overlap_filter(task)

    load_tensorflow()
    from common.glosses import passages
    from common.text.sources import text_sources
    from common.training.folder import WEIGHTS, RunFolder

    folder = RunFolder(teacher, writable=False)
    sources = text_sources(settings.text, task, settings.encoding)
    data = folder.manifest(_TEACHER_KIND)["data"]
    weights = hashlib.sha256(folder.read(WEIGHTS)).hexdigest()
    prints = [source.provenance["fingerprint"] for source in sources]
    record = {
        "text": [source.name.rpartition("/")[2] for source in sources],
        "overlap": overlap.fingerprint,
        "filter": overlap.version,
        "inventory": data.get("inventory", {}).get("fingerprint"),
        "fingerprint": fingerprint([weights, prints, overlap.fingerprint, settings.shard_tokens]),
    }
    if (labels.folder / RECORD).exists():
        if labels.record()["fingerprint"] != record["fingerprint"]:
            raise WsdError(
                f"{labels.folder}: holds another teacher's or text's labels; use a new folder"
            )
    elif any(labels.folder.glob("[!.]*")):
        raise WsdError(f"{labels.folder}: holds other files; use a new folder")
    if not (left := [shard for shard in labels.shards if not shard.exists()]):
        log.info("%s is finished, and is left as it is.", labels.folder)
        return
    require_writable(labels.folder)
    require_unseen_by_teacher(task, task_settings, folder)

    if not (labels.folder / PASSAGES).exists():
        groups = passages.shards(
            sources, overlap, task.inventory, task.train, settings.shard_tokens
        )
        labels.write(RECORD, record)  # only now, so that mending a bad input isn't a change
        labels.write(PASSAGES, groups)
    require_filtered(labels, overlap)
    groups = labels.read(PASSAGES)
    if len(groups) < len(labels.shards):
        raise WsdError(f"--shards={len(labels.shards)}: the text fills only {len(groups)}")
    system = kinds.declared(_TEACHER_KIND).load(
        folder, arguments.settings(PrecisionSettings).precision
    )
    labels.write(SENSES, {"vectors": system.sense_vectors()})
    for shard in tqdm(left, "labelling", unit="shard", disable=None):
        sentences = [
            sentence._replace(document=f"{number}.{sentence.document}")
            for number, (_, part) in enumerate(passages.analysed(groups[int(shard.stem)]))
            for sentence in part
        ]
        words = dict.fromkeys(word for sentence in sentences for word in sentence.words)
        vocabulary = Vocabulary(piece for word in words for piece in pieces_of(word))
        lesson = system.teach(sentences, vocabulary)
        labels.save(shard, lesson, vocabulary)
        log.info("%s: %d instances", shard, len(lesson.instances.word))
