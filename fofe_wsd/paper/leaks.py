"""Holds the data that classifiers are scored on against the text of pre-training."""

import dataclasses
import logging

from common.corpora.task import Task, TaskSettings
from common.runs.leaks import (
    FROM_TRAINING,
    first_leaks,
    flag_of,
    overlap_filter,
    stored_settings,
    stored_task,
    texts_learnt,
    unprotected_parts,
)
from common.text.overlap import LiteralFilter, OverlapFilter
from common.text.stream import TokenStream, stream_folder
from common.training.folder import RunFolder
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.errors import WsdError
from wsd_tag.folder import MANIFEST

log = logging.getLogger(__name__)


def filter_class(folder: RunFolder) -> type[OverlapFilter]:
    """The filter that the pre-training in `folder` began with, or would begin with."""
    if not folder.path or not folder.has(MANIFEST):
        return OverlapFilter
    names_its_filter = "filter" in folder.manifest()["data"].get("text", {})
    return OverlapFilter if names_its_filter else LiteralFilter


def unseen_in_pretraining(task: Task, settings: TaskSettings, folder: RunFolder) -> Task:
    """Refuses test or development data that is in the text of the run in `folder`.

    A development set that was cut from the training corpus is left out instead, as nobody named it.
    """
    parts = unprotected_parts(task, settings, folder.manifest())
    if not parts:
        return task
    named = [name for name in parts if name not in FROM_TRAINING]
    try:
        leaks = first_leaks(parts, texts_learnt(folder))
    except WsdError as error:
        if named:
            raise WsdError(
                f"{flag_of(named[0])}: can't be checked against the text of {folder.path} "
                f"({error}); restore that text, or pre-train with this flag"
            ) from None
        leaks = dict.fromkeys(parts, "")  # what can't be checked counts as seen
    for name, sentence in leaks.items():
        if name in named:
            raise WsdError(
                f"{flag_of(name)}: {folder.path} was pre-trained on its text, such as "
                f"{sentence!r}; pre-train with this flag in a new folder, which omits that text"
            )
        log.warning("The %s development data isn't scored: pre-training may have seen it.", name)
    unseen = {name: part for name, part in task.dev.items() if name not in leaks}
    return dataclasses.replace(task, dev=unseen)


def pretraining_text(folder: RunFolder) -> TokenStream:
    """From the cache, or else tokenised again."""
    from common.text.sources import text_sources
    from common.text.spool import stream_fingerprint, token_stream

    overlap_class = filter_class(folder)
    identity = folder.manifest()["data"]["text"]["fingerprint"]
    cached = stream_folder(identity, overlap_class.version)
    if cached.exists():
        return TokenStream(cached)
    task = stored_task(folder)
    settings = FofeSettings.from_values(stored_settings(folder))
    sources = text_sources(settings.text, task, settings.encoding)
    overlap = overlap_filter(task, overlap_class)
    if stream_fingerprint(sources, overlap, settings.max_tokens) != identity:
        raise WsdError("the text has changed")
    return token_stream(sources, overlap, settings.max_tokens)
