"""Keeps the text that a model is scored on out of the text that it learns from."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from common.corpora.task import HELD_OUT, MODIFIERS, ROLES, Task, TaskSettings, load_task
from common.resources import load, store
from common.text.overlap import OverlapFilter, Tokens
from common.training.folder import RunFolder
from wsd_tag import kinds
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence
from wsd_tag.tokens import tokenize

log = logging.getLogger(__name__)
TEST = "--test"
FROM_TRAINING = (HELD_OUT, MODIFIERS)  # development sets that are cut from the training corpus
_FLAGS = {TEST: TEST, HELD_OUT: "--held_out", MODIFIERS: "--dev_modifiers"}
_QUOTED_WORDS = 12

type Provenance = Mapping[str, Mapping[str, str]]  # by role, a corpus's source and fingerprint


def overlap_filter(task: Task, filter_class: type[OverlapFilter] = OverlapFilter) -> OverlapFilter:
    """Keeps the task's development and test text, and the evaluation sets, out of other text."""
    protected = [*task.all_dev, *task.test]
    if store.has_evaluation() and task.test_name != "ALL":
        protected += load.corpus("ALL").value
    elif not store.has_evaluation() and not task.is_sample:
        log.warning("The evaluation sets are missing, so the text is not filtered against them.")
    return filter_class(protected)


def stored_settings(folder: RunFolder) -> dict[str, Any]:
    """The run's settings, with its corpora and text where they now are."""
    stored = folder.manifest()["settings"]
    task = TaskSettings.from_values(stored)
    corpora = {role: [folder.located(name) for name in getattr(task, role)] for role in ROLES}
    text = [folder.located(source) for source in stored.get("text", ())]
    return stored | corpora | {"text": text}


def opening_words(tokens: list[str]) -> str:
    """Enough of a sentence to find it by."""
    return " ".join(tokens[:_QUOTED_WORDS])


def unprotected_parts(
    task: Task, settings: TaskSettings, manifest: Mapping[str, Any]
) -> dict[str, list[Sentence]]:
    """The test set and the development sets that the run of `manifest` did not set aside itself."""
    parts = {}
    if task.test and not _was_protected("test", task, settings, manifest["data"]):
        parts[TEST] = task.test
    for name, sentences in task.dev.items():
        if name in FROM_TRAINING:
            was_protected = _is_same_cut(task, settings, manifest)
        else:
            was_protected = _was_protected("dev", task, settings, manifest["data"])
        if not was_protected:
            parts[name] = sentences
    return parts


def _was_protected(role: str, task: Task, settings: TaskSettings, stored: Provenance) -> bool:
    """Whether the run had the same corpus in `role`, or was tested on ALL, which contains it."""
    if _identity(stored, role) == _identity(task.provenance, role):
        return True
    if not set(getattr(settings, role)).issubset(load.EVALUATION_SETS):
        return False
    tested_on_all = {"test": load.corpus("ALL").provenance}
    return _identity(stored, "test") == _identity(tested_on_all, "test")


def _is_same_cut(task: Task, settings: TaskSettings, manifest: Mapping[str, Any]) -> bool:
    """Whether the run cut the same development sets from its training corpus."""
    stored = TaskSettings.from_values(manifest["settings"])
    if (stored.held_out, stored.dev_modifiers) != (settings.held_out, settings.dev_modifiers):
        return False
    return all(
        _identity(manifest["data"], role) == _identity(task.provenance, role)
        for role in ("train", "test")
    )


class _CorpusIdentity(NamedTuple):
    fingerprint: str | None  # None where no corpus has the role
    is_held_out: bool  # whether only its held-out documents have the role


def _identity(provenance: Provenance, role: str) -> _CorpusIdentity:
    corpus = provenance.get(role, {})
    return _CorpusIdentity(corpus.get("fingerprint"), corpus.get("source", "").startswith(HELD_OUT))


def flag_of(part: str) -> str:
    """The flag that chooses a part of `unprotected_parts`."""
    return _FLAGS.get(part, "--dev")


def first_leaks(
    parts: Mapping[str, list[Sentence]], texts: Iterable[Sequence[list[str]]]
) -> dict[str, str]:
    """For each part that `texts` repeat, the start of the first sentence that does."""
    filters = {name: OverlapFilter(sentences) for name, sentences in parts.items()}
    leaks: dict[str, str] = {}
    for sentences in texts:
        for name, overlap in filters.items():
            if name not in leaks and (found := overlap.leaks(sentences)):
                leaks[name] = opening_words(found[0])
        if len(leaks) == len(filters):
            break
    return leaks


def stored_task(folder: RunFolder) -> Task:
    """The task that the run had, unless its corpora have changed."""
    task = load_task(TaskSettings.from_values(stored_settings(folder)))
    for role in ROLES:
        if _identity(task.provenance, role) != _identity(folder.manifest()["data"], role):
            raise WsdError(f"its {role} data has changed")
    return task


def training_text(task: Task) -> list[Tokens]:
    return [tokenize(" ".join(sentence.words)) for sentence in task.train]


def texts_learnt(folder: RunFolder) -> Iterator[Sequence[Tokens]]:
    """All that a run has trained on, in blocks, with the text of the runs that it started from."""
    manifest = folder.manifest()
    yield from kinds.declared(manifest["model"]).own_texts(folder)
    if earlier := manifest["settings"].get("init_from"):
        source = RunFolder(folder.located(earlier), writable=False)
        if source.weights_fingerprint() != manifest["data"]["init_from"]["fingerprint"]:
            raise WsdError(f"{source.path} is not the run that it started from")
        yield from texts_learnt(source)


def require_unseen(task: Task, settings: TaskSettings, run: RunFolder, description: str) -> None:
    """Refuses a teacher, or a run to start from, that would pass on the answers to `task`.

    `description` stands for the run in errors.
    """
    parts = unprotected_parts(task, settings, run.manifest())
    if not parts:
        return
    # What the new run trains on anyway can't be held against the old one.
    shared = set(map(tuple, training_text(task)))
    texts = ([own for own in text if tuple(own) not in shared] for text in texts_learnt(run))
    try:
        leaks = first_leaks(parts, texts)
    except WsdError as error:
        name = next(iter(parts))
        raise WsdError(
            f"{flag_of(name)}: can't be checked against the text of {description} ({error}); "
            f"restore that text, or give {_without(name)}"
        ) from None
    for name, sentence in leaks.items():
        raise WsdError(
            f"{flag_of(name)}: {description} was trained on its text, such as {sentence!r}; "
            f"give other data, or {_without(name)}"
        )


def _without(part: str) -> str:
    """The flag that does without a part of `unprotected_parts`."""
    return f"{flag_of(part)}={0 if part in FROM_TRAINING else 'none'}"
