"""Unlabelled text as tf.data datasets of strings, each a sentence or more."""

import codecs
import dataclasses
import functools
import gzip
import io
import itertools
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
from common.text.patterns import is_remote, matching_files
from wsd_tag.decoding import text_blocks, text_lines
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import fully_labelled

_CHUNK = 512  # strings that Python hands to tf.data at a time


@dataclasses.dataclass(frozen=True)
class TextSource:
    name: str  # for messages
    provenance: dict[str, str]
    dataset: Callable[[], tf.data.Dataset]
    running: bool = True  # whether each string follows on from the one before


def text_sources(names: Sequence[str], task: Task, encoding: str = "utf-8") -> list[TextSource]:
    """Each name is one of the task's own texts, oanc, masc, nltk:NAME, tfds:NAME, or a path."""
    sources = []
    for name in names:
        scheme, _, rest = name.partition(":")
        if name in ("train", "verbs_only"):
            sources.append(_training_source(name, task))
        elif name in ("examples", "definitions"):
            sources.append(_gloss_source(name, task))
        elif name == "oanc":
            sources.append(_prepared_source(name, name, catalog.OANC))
        elif name == "masc":
            corpus = catalog.TEXT_CORPORA["masc_tagged"]
            sources.append(_prepared_source(name, "masc_tagged", corpus, catalog.MASC_MAIL))
        elif scheme == "nltk":
            sources.append(_nltk_source(rest))
        elif scheme == "tfds":
            sources.append(_tfds_source(rest))
        elif paths := matching_files(name):
            sources += [_file_source(path, encoding) for path in paths]
        else:
            raise WsdError(f"{name}: no such text file")
    return sources


def _strings(strings: Iterable[str]) -> tf.data.Dataset:
    def chunks() -> Iterator[list[str]]:
        return map(list, itertools.batched(strings, _CHUNK, strict=False))

    signature = tf.TensorSpec([None], tf.string)
    return tf.data.Dataset.from_generator(chunks, output_signature=signature).unbatch()


def _training_source(name: str, task: Task) -> TextSource:
    sentences = task.train
    if name == "verbs_only":
        left_out = {sentence.document for sentence in fully_labelled(sentences)}
        sentences = [sentence for sentence in sentences if sentence.document not in left_out]
    lines = [" ".join(sentence.words) for sentence in sentences]
    provenance = task.provenance["train"] | {"fingerprint": fingerprint(lines)}
    return TextSource(name, provenance, functools.partial(_strings, lines))


def _gloss_source(name: str, task: Task) -> TextSource:
    provenance = task.provenance.get("inventory", task.provenance["train"])
    if name == "definitions":
        provenance = provenance | {"fingerprint": fingerprint([provenance, name])}

    def dataset() -> tf.data.Dataset:
        synsets = task.inventory.synsets()
        if name == "definitions":
            return _strings(synset.definition for synset in synsets)
        return _strings(example for synset in synsets for example in synset.examples)

    return TextSource(name, provenance, dataset, running=False)


def _file_fingerprint(path: str, encoding: str) -> str:
    if is_remote(path):
        stat = tf.io.gfile.stat(path)
        identity = fingerprint([path, stat.length, stat.mtime_nsec])
    else:
        identity = files_fingerprint([Path(path)])
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise WsdError(f"--encoding={encoding}: not a text encoding") from None
    return identity if codec == "utf-8" else fingerprint([identity, codec])


def _file_source(path: str, encoding: str) -> TextSource:
    def decoded(decode: Callable[[IO[bytes], str, str], Iterator[str]]) -> Iterator[str]:
        with reading(path, zlib.error), _opened(path) as stored:
            file: Any = gzip.open(stored) if path.lower().endswith(".gz") else stored  # noqa: SIM115
            yield from decode(file, path, encoding)

    def dataset() -> tf.data.Dataset:
        # The file is decoded once beforehand, as tf.data would bury an error in a traceback.
        for _ in decoded(text_blocks):
            pass
        return _strings(decoded(text_lines))

    provenance = {
        "source": f"local {os.path.basename(path)}",
        "fingerprint": _file_fingerprint(path, encoding),
    }
    return TextSource(path, provenance, dataset)


def _opened(path: str) -> IO[bytes]:
    return io.BufferedReader(_RemoteFile(path)) if is_remote(path) else open(path, "rb")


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
    return _prepared_source(f"nltk:{name}", name, catalog.TEXT_CORPORA[name])


def _prepared_source(
    name: str, resource: str, corpus: catalog.TextCorpus, left_out: str = ""
) -> TextSource:
    """`left_out` is a pattern for files' names."""
    folder = store.folder(resource)
    provenance = store.provenance(resource)
    if left_out:
        provenance["fingerprint"] = fingerprint([provenance["fingerprint"], left_out])
    separator = r"\n\s*\n" if corpus.wrapped else r"\n"

    def paragraphs() -> Iterator[str]:
        for path in sorted(folder.glob(corpus.files)):
            if path.name in catalog.TEST_DOCUMENTS or re.fullmatch(left_out, path.name):
                continue
            text = path.read_text(corpus.encoding)
            if corpus.tag_separator:
                text = _without_tags(text, corpus.tag_separator)
            yield from re.split(separator, text)

    return TextSource(name, provenance, lambda: _strings(paragraphs()))


def _without_tags(text: str, separator: str) -> str:
    """Takes its part-of-speech tag off each word.

    >>> _without_tags("and/or/cc now/rb", "/")
    'and/or now'
    """
    return re.sub(rf"{separator}[^\s{separator}]*(?=\s|$)", "", text)


def _tfds_source(name: str) -> TextSource:
    import tensorflow_datasets as tfds

    builder_name = re.split("[/:]", name)[0]  # without its configuration or version
    try:  # here, because `tfds.builder` answers an unknown name by asking a cloud bucket
        tfds.core.registered.imported_builder_cls(builder_name)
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
            first_line = str(error).strip().partition("\n")[0]
            raise WsdError(f"tfds:{name}: {first_line}") from None

    provenance = {"source": f"TFDS {name}", "fingerprint": fingerprint(["tfds", name])}
    return TextSource(f"tfds:{name}", provenance, dataset)
