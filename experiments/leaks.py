"""Keeps the text that a model is scored on out of the text that it learns from."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from common.corpora.records import Sentence
from common.corpora.task import HELD_OUT, Task, TaskSettings, load_task
from common.errors import WsdError
from common.glosses.labels import PASSAGES, Labels
from common.resources import load, store
from common.text.overlap import LiteralFilter, OverlapFilter
from common.text.stream import TokenStream, stream_folder
from common.text.tokens import locate, split_sentences, tokenize
from common.training.folder import MANIFEST, RunFolder
from fofe_wsd.settings import FofeSettings

log = logging.getLogger(__name__)
_TEST = "--test"
_FROM_TRAINING = (HELD_OUT, "modifiers")  # development sets that are cut from the training corpus


def overlap_filter(task: Task, kind: type[OverlapFilter] = OverlapFilter) -> OverlapFilter:
    """Keeps the task's development and test text, and the evaluation sets, out of other text."""
    protected = [*task.all_dev, *task.test]
    if store.has_evaluation() and task.test_name != "ALL":
        protected += load.corpus("ALL").value
    elif not store.has_evaluation() and not task.is_sample:
        log.warning("The evaluation sets are missing, so the text is not filtered against them.")
    return kind(protected)


def filter_kind(folder: RunFolder) -> type[OverlapFilter]:
    """The filter that the pre-training in `folder` began with, or would begin with."""
    begun = folder.path and folder.has(MANIFEST)
    if begun and "filter" not in folder.manifest()["data"].get("text", {}):
        return LiteralFilter
    return OverlapFilter


def stored_settings(folder: RunFolder) -> dict[str, Any]:
    """The run's settings, with its corpora and text where they now are."""
    stored = folder.manifest()["settings"]
    corpora = {role: folder.located(stored[role]) for role in ("train", "dev", "test")}
    return stored | corpora | {"text": [*map(folder.located, stored.get("text", ()))]}


def unseen_in_pretraining(task: Task, settings: TaskSettings, folder: RunFolder) -> Task:
    """Refuses test or development data that is in the text of the run in `folder`.

    A development set that was cut from the training corpus is left out instead, as nobody named it.
    """
    parts = _unprotected_parts(task, settings, folder.manifest())
    if not parts:
        return task
    named = [name for name in parts if name not in _FROM_TRAINING]
    try:
        leaks = _first_leaks(parts, _pretraining_text(folder).sentences())
    except WsdError as error:
        if named:
            raise WsdError(
                f"{_flag(named[0])}: can't be checked against the text of {folder.path} ({error}); "
                "restore that text, or pre-train with this flag"
            ) from None
        leaks = dict.fromkeys(parts, "")
    for name, sentence in leaks.items():
        if name in named:
            raise WsdError(
                f"{_flag(name)}: {folder.path} was pre-trained on its text, such as {sentence!r}; "
                "pre-train with this flag in a new folder, which leaves that text out"
            )
        log.warning("The %s development data isn't scored: pre-training may have seen it.", name)
    return dataclasses.replace(task, dev={n: s for n, s in task.dev.items() if n not in leaks})


def require_unseen_by_teacher(task: Task, settings: TaskSettings, teacher: RunFolder) -> None:
    """A teacher that trained on a student's test data would pass the answers on."""
    manifest = teacher.manifest()
    parts = _unprotected_parts(task, settings, manifest)
    if not parts:
        return
    try:
        taught = _stored_task(teacher)
    except WsdError as error:
        raise WsdError(
            f"{teacher.path}: its training data can't be checked against this test data ({error}); "
            "restore it, or give the teacher's own --train, --dev, --test and --held_out"
        ) from None
    # What the student itself trains on can't be held against the teacher.
    shared = {sentence.words for sentence in task.train}
    texts = [[tokenize(" ".join(s.words)) for s in taught.train if s.words not in shared]]
    if manifest["settings"].get("examples"):
        examples = [tokenize(text) for s in taught.inventory.synsets() for text in s.examples]
        texts.append(overlap_filter(taught).clean(examples))
    if leaks := _first_leaks(parts, texts):
        name, sentence = next(iter(leaks.items()))
        raise WsdError(
            f"{_flag(name)}: the teacher {teacher.path} was trained on its text, such as "
            f"{sentence!r}; give the teacher's own --train, --dev, --test and --held_out"
        )


def require_filtered(labels: Labels, overlap: OverlapFilter) -> None:
    """Refuses labelled text in which `LiteralFilter` let a sentence of `overlap`'s through."""
    if "filter" in labels.record() or not (labels.folder / PASSAGES).exists():
        return
    literal = LiteralFilter(overlap.protected)
    for shard in labels.read(PASSAGES)[: len(labels.shards)]:
        for text in shard:
            sentences = split_sentences(locate(text).tokens)
            leaks = overlap.leaks(sentences)
            if leaks and not literal.leaks(sentences):
                raise WsdError(
                    f"{labels.folder}: holds development or test text, such as "
                    f"{_start(leaks[0])!r}; label again in a new folder"
                )


def _start(tokens: list[str]) -> str:
    return " ".join(tokens[:12])


def _unprotected_parts(
    task: Task, settings: TaskSettings, manifest: Mapping[str, Any]
) -> dict[str, list[Sentence]]:
    """The test set and the development sets that the run of `manifest` did not set aside itself."""
    data, stored = manifest["data"], TaskSettings.from_values(manifest["settings"])
    same = {r: _identity(data, r) == _identity(task.provenance, r) for r in ("dev", "test")}
    same_cut = (
        _identity(data, "train") == _identity(task.provenance, "train")
        and same["test"]
        and (stored.held_out, stored.dev_modifiers) == (settings.held_out, settings.dev_modifiers)
    )
    for role in same:
        if not same[role] and getattr(settings, role) in load.EVALUATION_SETS:
            whole = {"test": load.corpus("ALL").provenance}
            same[role] = _identity(data, "test") == _identity(whole, "test")
    parts = {} if same["test"] or not task.test else {_TEST: task.test}
    for name, sentences in task.dev.items():
        if not (same_cut if name in _FROM_TRAINING else same["dev"]):
            parts[name] = sentences
    return parts


def _identity(provenance: Mapping[str, Mapping[str, str]], role: str) -> tuple[str | None, bool]:
    """A corpus's fingerprint, and whether only its held-out documents have this role."""
    own = provenance.get(role, {})
    return own.get("fingerprint"), own.get("source", "").startswith(HELD_OUT)


def _flag(part: str) -> str:
    return {_TEST: _TEST, HELD_OUT: "--held_out", "modifiers": "--dev_modifiers"}.get(part, "--dev")


def _first_leaks(
    parts: Mapping[str, list[Sentence]], texts: Iterable[Sequence[list[str]]]
) -> dict[str, str]:
    """For each part that `texts` repeat, the start of the first sentence that does."""
    filters = {name: OverlapFilter(sentences) for name, sentences in parts.items()}
    leaks: dict[str, str] = {}
    for sentences in texts:
        for name, overlap in filters.items():
            if name not in leaks and (found := overlap.leaks(sentences)):
                leaks[name] = _start(found[0])
        if len(leaks) == len(filters):
            break
    return leaks


def _stored_task(folder: RunFolder) -> Task:
    task = load_task(TaskSettings.from_values(stored_settings(folder)))
    for role in ("train", "dev", "test"):
        if _identity(task.provenance, role) != _identity(folder.manifest()["data"], role):
            raise WsdError(f"its {role} data has changed")
    return task


def _pretraining_text(folder: RunFolder) -> TokenStream:
    """From the cache, or else tokenised again."""
    from common.text.sources import text_sources
    from common.text.spool import stream_fingerprint, token_stream

    kind, identity = filter_kind(folder), folder.manifest()["data"]["text"]["fingerprint"]
    cached = stream_folder(identity, kind.version)
    if cached.exists():
        return TokenStream(cached)
    task, settings = _stored_task(folder), FofeSettings.from_values(stored_settings(folder))
    sources = text_sources(settings.text, task, settings.encoding)
    overlap = overlap_filter(task, kind)
    if stream_fingerprint(sources, overlap, settings.max_tokens) != identity:
        raise WsdError("the text has changed")
    return token_stream(sources, overlap, settings.max_tokens)
