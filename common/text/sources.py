"""Unlabelled text as tf.data datasets of strings, each a sentence or more."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import tensorflow as tf

from common.corpora.records import fully_labelled
from common.corpora.task import Task
from common.errors import WsdError
from common.files import files_fingerprint, files_under, fingerprint
from common.resources import catalog, store

_CHUNK = 512


@dataclasses.dataclass(frozen=True)
class TextSource:
    name: str  # for messages
    provenance: dict[str, str]
    dataset: Callable[[], tf.data.Dataset]
    running: bool = True  # whether each string follows on from the one before


def text_sources(names: Sequence[str], task: Task) -> list[TextSource]:
    """Each name is one of the task's own texts, nltk:NAME, tfds:NAME, or a file, folder or glob."""
    sources = []
    for name in names:
        kind, _, rest = name.partition(":")
        if name in ("train", "verbs_only"):
            full = {s.document for s in fully_labelled(task.train)} if name != "train" else ()
            lines = [" ".join(s.words) for s in task.train if s.document not in full]
            provenance = {**task.provenance["train"], "fingerprint": fingerprint(lines)}
            sources.append(TextSource(name, provenance, functools.partial(_strings, lines)))
        elif name in ("examples", "definitions"):
            provenance = task.provenance.get("inventory", task.provenance["train"])
            if name == "definitions":
                provenance = provenance | {"fingerprint": fingerprint([provenance, name])}
            dataset = functools.partial(_glosses, task, name)
            sources.append(TextSource(name, provenance, dataset, running=False))
        elif kind == "nltk":
            sources.append(_nltk_source(rest))
        elif kind == "tfds":
            sources.append(_tfds_source(rest))
        else:
            sources += map(_file_source, _matching_files(name))
    return sources


def _strings(strings: Iterable[str]) -> tf.data.Dataset:
    def chunks() -> Iterator[list[str]]:
        chunk = []
        for string in strings:
            chunk.append(string)
            if len(chunk) == _CHUNK:
                yield chunk
                chunk = []
        if chunk:
            yield chunk

    signature = tf.TensorSpec([None], tf.string)
    return tf.data.Dataset.from_generator(chunks, output_signature=signature).unbatch()


def _glosses(task: Task, part: str) -> tf.data.Dataset:
    synsets = task.inventory.synsets()
    if part == "definitions":
        return _strings(synset.definition for synset in synsets)
    return _strings(text for synset in synsets for text in synset.examples)


def _matching_files(pattern: str) -> list[str]:
    path = os.path.expanduser(pattern)
    matches = [path] if tf.io.gfile.exists(path) else sorted(tf.io.gfile.glob(path))
    if "://" not in path:
        matches = [str(file) for match in matches for file in files_under(Path(match))]
    if not matches:
        raise WsdError(f"{pattern}: no such text file")
    return matches


def _file_source(path: str) -> TextSource:
    if "://" in path:
        stat = tf.io.gfile.stat(path)
        identity = fingerprint([path, stat.length, stat.mtime_nsec])
    else:
        identity = files_fingerprint([Path(path)])
    compression = "GZIP" if path.lower().endswith(".gz") else ""
    return TextSource(
        path,
        {"source": f"local {os.path.basename(path)}", "fingerprint": identity},
        lambda: tf.data.TextLineDataset(path, compression),
    )


def _nltk_source(name: str) -> TextSource:
    if name in catalog.TEST_CORPORA:
        raise WsdError(f"nltk:{name}: holds documents of the evaluation sets, so it is never used")
    if name not in catalog.TEXT_CORPORA:
        raise WsdError(f"nltk:{name}: not one of {', '.join(catalog.TEXT_CORPORA)}")
    corpus, folder = catalog.TEXT_CORPORA[name], store.folder(name)

    def passages() -> Iterator[str]:
        for path in sorted(folder.glob(corpus.files)):
            if path.name not in catalog.TEST_DOCUMENTS:
                text = path.read_text(corpus.encoding)
                if mark := corpus.tag_separator:
                    text = re.sub(rf"{mark}[^\s{mark}]*(?=\s|$)", "", text)
                yield from re.split(r"\n\s*\n" if corpus.wrapped else r"\n", text)

    return TextSource(f"nltk:{name}", store.provenance(name), lambda: _strings(passages()))


def _tfds_source(name: str) -> TextSource:
    import tensorflow_datasets as tfds

    try:  # here, because `tfds.builder` answers an unknown name by asking a cloud bucket
        tfds.core.registered.imported_builder_cls(re.split("[/:]", name)[0])
    except tfds.core.registered.DatasetNotFoundError:
        raise WsdError(f"tfds:{name}: TFDS has no such dataset") from None

    def dataset() -> tf.data.Dataset:
        try:
            builder = tfds.builder(name)
            if "text" not in builder.info.features:
                raise WsdError(f"tfds:{name}: has no feature called text")
            builder.download_and_prepare()
            return builder.as_dataset(split="train").map(lambda example: example["text"])
        except (ValueError, OSError, tfds.download.DownloadError) as error:
            raise WsdError(f"tfds:{name}: {str(error).strip().splitlines()[0]}") from None

    provenance = {"source": f"TFDS {name}", "fingerprint": fingerprint(["tfds", name])}
    return TextSource(f"tfds:{name}", provenance, dataset)
