"""Holds a student's test data against its teacher's training data, and against labelled text."""

from common.corpora.task import Task, TaskSettings
from common.glosses.labels import PASSAGES, Labels
from common.runs.leaks import (
    first_leaks,
    flag_of,
    opening_words,
    overlap_filter,
    stored_task,
    unprotected_parts,
)
from common.text.overlap import LiteralFilter, OverlapFilter
from common.training.folder import RunFolder
from wsd_tag.errors import WsdError
from wsd_tag.tokens import locate, split_sentences, tokenize


def require_unseen_by_teacher(task: Task, settings: TaskSettings, teacher: RunFolder) -> None:
    """A teacher that trained on a student's test data would pass the answers on."""
    manifest = teacher.manifest()
    parts = unprotected_parts(task, settings, manifest)
    if not parts:
        return
    try:
        taught = stored_task(teacher)
    except WsdError as error:
        raise WsdError(
            f"{teacher.path}: its training data can't be checked against this test data ({error}); "
            "restore it, or give the teacher's own --train, --dev, --test and --held_out"
        ) from None
    texts = [_text_of_the_teacher_alone(taught, task)]
    if manifest["settings"].get("examples"):
        texts.append(_examples_taught(taught))
    if leaks := first_leaks(parts, texts):
        name, sentence = next(iter(leaks.items()))
        raise WsdError(
            f"{flag_of(name)}: the teacher {teacher.path} was trained on its text, such as "
            f"{sentence!r}; give the teacher's own --train, --dev, --test and --held_out"
        )


def _text_of_the_teacher_alone(teacher: Task, student: Task) -> list[list[str]]:
    """Its training sentences as tokens. What the student trains on can't be held against it."""
    shared = {sentence.words for sentence in student.train}
    own = [sentence for sentence in teacher.train if sentence.words not in shared]
    return [tokenize(" ".join(sentence.words)) for sentence in own]


def _examples_taught(teacher: Task) -> list[list[str]]:
    """The inventory's examples as tokens, but for those that the teacher's own filter dropped."""
    examples = []
    for synset in teacher.inventory.synsets():
        examples += [tokenize(text) for text in synset.examples]
    return overlap_filter(teacher).clean(examples)


def require_filtered(labels: Labels, overlap: OverlapFilter) -> None:
    """Refuses labelled text in which `LiteralFilter` let a sentence of `overlap`'s through."""
    # A record that doesn't name its filter is of text that passed through `LiteralFilter`.
    if "filter" in labels.record() or not labels.has(PASSAGES):
        return
    literal = LiteralFilter(overlap.protected)
    for shard in labels.read(PASSAGES)[: len(labels.shards)]:
        for text in shard:
            sentences = split_sentences(locate(text).tokens)
            leaks = overlap.leaks(sentences)
            if leaks and not literal.leaks(sentences):
                raise WsdError(
                    f"{labels.folder}: holds development or test text, such as "
                    f"{opening_words(leaks[0])!r}; label again in a new folder"
                )
