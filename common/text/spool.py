"""Tokenises and filters unlabelled text, once, into a `TokenStream`."""

import collections
import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from common.files import clear_drafts, fingerprint, staged
from common.text.overlap import OverlapFilter
from common.text.sources import TextSource
from common.text.stream import INDEX, TOKENS, TokenStream, stream_folder
from wsd_tag.arrays import pack_lines, save_arrays
from wsd_tag.errors import WsdError, reading
from wsd_tag.tokens import split_sentences, tokenize

log = logging.getLogger(__name__)
_VERSION = 1  # raise it when tokenising changes
_LINES = 2048  # read at a time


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


def _write(sources: Sequence[TextSource], overlap: OverlapFilter, limit: int, folder: Path) -> None:
    ids: dict[str, int] = collections.defaultdict(itertools.count(1).__next__)
    counts, size, dropped = np.zeros(1, np.int64), 0, 0
    bar = tqdm(desc="tokenising", unit=" tokens", unit_scale=True, disable=None, leave=False)
    with bar, (folder / TOKENS).open("wb") as file:
        for sentences in itertools.chain.from_iterable(map(_sentences, sources)):
            kept = overlap.clean(sentences)
            dropped += len(sentences) - len(kept)
            chunk = np.fromiter(map(ids.__getitem__, itertools.chain.from_iterable(kept)), np.int32)
            starts = np.cumsum([0, *map(len, kept)])[:-1]
            chunk[starts] *= -1
            chunk = chunk[: limit - size if limit else None]
            if len(counts) <= len(ids):
                counts = np.pad(counts, (0, len(ids)))
            np.add.at(counts, np.abs(chunk), 1)
            file.write(chunk.tobytes())
            size += len(chunk)
            bar.update(len(chunk))
            if limit and size == limit:
                break
    if not size:
        raise WsdError(f"{', '.join(source.name for source in sources[:5])}: holds no usable text")
    index = {"words": pack_lines(["", *ids]), "counts": counts[: len(ids) + 1]}
    save_arrays({**index, "dropped": np.array(dropped)}, folder / INDEX)


def _sentences(source: TextSource) -> Iterator[list[list[str]]]:
    with reading(source.name, tf.errors.OpError):
        for batch in source.dataset().batch(_LINES).as_numpy_iterator():
            lines = [line.decode() for line in batch]
            yield [sentence for line in lines for sentence in split_sentences(tokenize(line))]
