"""Unlabelled text as tf.data datasets of strings, each a sentence or more."""

import codecs
import dataclasses
import functools
import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import tensorflow as tf

from common.corpora.task import Task
from common.files import files_fingerprint, fingerprint
from common.resources import catalog, store
from common.text.patterns import matching_files
from wsd_tag.decoding import text_blocks, text_lines
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import fully_labelled

_CHUNK = 512


@dataclasses.dataclass(frozen=True)
class TextSource:
    name: str  # for messages
    provenance: dict[str, str]
    dataset: Callable[[], tf.data.Dataset]
    running: bool = True  # whether each string follows on from the one before


def text_sources(names: Sequence[str], task: Task, encoding: str = "utf-8") -> list[TextSource]:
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
        elif paths := matching_files(name):
            sources += [_file_source(path, encoding) for path in paths]
        else:
            raise WsdError(f"{name}: no such text file")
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


def _file_source(path: str, encoding: str) -> TextSource:
    if "://" in path:
        stat = tf.io.gfile.stat(path)
        identity = fingerprint([path, stat.length, stat.mtime_nsec])
    else:
        identity = files_fingerprint([Path(path)])
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise WsdError(f"--encoding={encoding}: not a text encoding") from None
    if codec != "utf-8":
        identity = fingerprint([identity, codec])

    def decoded(decode: Callable[[IO[bytes], str, str], Iterator[str]]) -> Iterator[str]:
        with reading(path, zlib.error), _opened(path) as stored:
            file: Any = gzip.open(stored) if path.lower().endswith(".gz") else stored  # noqa: SIM115
            yield from decode(file, path, encoding)

    def dataset() -> tf.data.Dataset:
        for _ in decoded(text_blocks):  # first, as tf.data would bury an error in a traceback
            pass
        return _strings(decoded(text_lines))

    provenance = {"source": f"local {os.path.basename(path)}", "fingerprint": identity}
    return TextSource(path, provenance, dataset)


def _opened(path: str) -> IO[bytes]:
    return io.BufferedReader(_RemoteFile(path)) if "://" in path else open(path, "rb")


class _RemoteFile(io.RawIOBase):
    """`GFile` lacks the methods that Python's decoders ask for."""

    def __init__(self, path: str) -> None:
        self._file = tf.io.gfile.GFile(path, "rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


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
            text_of = tf.autograph.experimental.do_not_convert(lambda example: example["text"])
            return builder.as_dataset(split="train").map(text_of)
        except (ValueError, OSError, tfds.download.DownloadError) as error:
            raise WsdError(f"tfds:{name}: {str(error).strip().splitlines()[0]}") from None

    provenance = {"source": f"TFDS {name}", "fingerprint": fingerprint(["tfds", name])}
    return TextSource(f"tfds:{name}", provenance, dataset)
