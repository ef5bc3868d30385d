"""Tokenises and filters unlabelled text, once, into a `TokenStream`."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from common.files import clear_drafts, fingerprint, staged
from common.text.overlap import OverlapFilter, Tokens
from common.text.sources import TextSource
from common.text.stream import INDEX, TOKENS, TokenStream, stream_folder
from wsd_tag.arrays import pack_lines, save_arrays
from wsd_tag.errors import WsdError, reading
from wsd_tag.tokens import split_sentences, tokenize

log = logging.getLogger(__name__)
_VERSION = 1  # raise it when tokenising changes
_LINES = 2048  # read at a time
_NAMED_SOURCES = 5  # in a message


def stream_fingerprint(sources: Sequence[TextSource], overlap: OverlapFilter, limit: int) -> str:
    prints = [source.provenance["fingerprint"] for source in sources]
    return fingerprint([_VERSION, prints, overlap.fingerprint, limit])


def token_stream(
    sources: Sequence[TextSource], overlap: OverlapFilter, limit: int = 0
) -> TokenStream:
    """Tokenises and filters `sources`, or finds that cached. A `limit` above 0 caps the tokens."""
    folder = stream_folder(stream_fingerprint(sources, overlap, limit), overlap.version)
    clear_drafts(folder.parent)
    if not folder.exists():
        with staged(folder, replace=False) as draft:
            draft.mkdir()
            _write(sources, overlap, limit, draft)
    stream = TokenStream(folder)
    log.info(
        "text: %s tokens, after dropping %d sentences that repeat evaluation text",
        f"{stream.size:,}",
        stream.dropped,
    )
    return stream


class _WordIds(dict[str, int]):
    """Numbers each word when it is first looked up. The empty word is 0."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]

    def signed(self, sentences: Sequence[Tokens]) -> np.ndarray:
        """The ids of all the tokens, with each sentence's first one negated."""
        tokens = itertools.chain.from_iterable(sentences)
        ids = np.fromiter(map(self.__getitem__, tokens), np.int32)
        lengths = np.fromiter(map(len, sentences), np.int64)
        starts = np.cumsum(lengths) - lengths
        ids[starts] *= -1
        return ids


def _write(sources: Sequence[TextSource], overlap: OverlapFilter, limit: int, folder: Path) -> None:
    word_ids = _WordIds()
    counts = np.zeros(0, np.int64)
    size = 0
    dropped = 0
    bar = tqdm(desc="tokenising", unit=" tokens", unit_scale=True, disable=None, leave=False)
    with bar, (folder / TOKENS).open("wb") as file:
        for cleaned in overlap.clean_blocks(_sentence_blocks(sources)):
            dropped += cleaned.dropped
            ids = word_ids.signed(cleaned.kept)
            if limit > 0:
                ids = ids[: limit - size]
            if len(counts) < len(word_ids):  # with room to spare, so that it is seldom copied
                counts = np.pad(counts, (0, len(word_ids)))
            np.add.at(counts, np.abs(ids), 1)
            file.write(ids.tobytes())
            size += len(ids)
            bar.update(len(ids))
            if limit > 0 and size == limit:
                break
    if size == 0:
        names = ", ".join(source.name for source in sources[:_NAMED_SOURCES])
        raise WsdError(f"{names}: holds no usable text")
    index = {
        "words": pack_lines(list(word_ids)),
        "counts": counts[: len(word_ids)],
        "dropped": np.array(dropped),
    }
    save_arrays(index, folder / INDEX)


def _sentence_blocks(sources: Sequence[TextSource]) -> Iterator[list[Tokens]]:
    for source in sources:
        with reading(source.name, tf.errors.OpError):
            for lines in source.dataset().batch(_LINES).as_numpy_iterator():
                sentences = []
                for line in lines:
                    sentences += split_sentences(tokenize(line.decode()))
                yield sentences
