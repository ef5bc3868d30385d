"""What the models that learn from a teacher's labels share."""

import io
from typing import Any

import numpy as np

from common.corpora.task import Task
from common.glosses.examples import training_examples
from common.glosses.labels import Labels, LabelSettings, Lesson
from common.glosses.leaks import require_filtered
from common.runs.results import scored_on_test
from common.text.overlap import OverlapFilter
from common.training.folder import RunFolder
from wsd_tag.arguments import Arguments
from wsd_tag.arrays import Arrays
from wsd_tag.compact import save_compact
from wsd_tag.folder import MANIFEST
from wsd_tag.loading import load_portable
from wsd_tag.vocabulary import Vocabulary


def checked_labels(
    arguments: Arguments, task: Task, overlap: OverlapFilter
) -> tuple[Labels, dict[str, str]]:
    """The folder --labels and its provenance, unless it is unfinished or doesn't fit the task."""
    arguments.required("labels")
    labels = Labels(arguments.settings(LabelSettings))
    provenance = labels.provenance(overlap.fingerprint, task.provenance.get("inventory"))
    is_new_run = not RunFolder(arguments.required("model_dir")).has(MANIFEST)
    if is_new_run:
        require_filtered(labels, overlap)
    return labels, provenance


def student_lessons(
    task: Task, labels: Labels, vocabulary: Vocabulary, overlap: OverlapFilter, examples: bool
) -> list[Lesson]:
    """The inventory's `examples` or an empty lesson, the training corpus, and each shard."""
    sentences = training_examples(task.inventory, overlap) if examples else []
    gold = [Lesson.from_gold(own, vocabulary, task.inventory) for own in (sentences, task.train)]
    return [*gold, *labels.lessons(vocabulary)]


def teacher_senses(labels: Labels) -> np.ndarray:
    """The teacher's sense vectors, standardised."""
    senses = labels.senses().astype(np.float32)
    return (senses - senses.mean(axis=0)) / senses.std()


def scored_export(
    arrays: Arrays, levels: float, name: str, task: Task, folder: RunFolder
) -> dict[str, Any]:
    """Writes the model in 8 bits as the file `name`, and scores that file."""
    buffer = io.BytesIO()
    save_compact(arrays, buffer, levels)
    folder.write(name, buffer.getbuffer())
    system = load_portable(folder)
    return {
        "compact_dev": task.dev_scores(system.predict(task.all_dev)),
        "compact_bytes": buffer.getbuffer().nbytes,
        **scored_on_test(system, task, folder),
    }
