"""Cuts unlabelled text into passages, and puts first those that are most worth labelling."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse
from tqdm import tqdm

from common.text.overlap import OverlapFilter
from common.text.sources import TextSource
from wsd_tag.errors import reading
from wsd_tag.frontend import analysis as frontend
from wsd_tag.frontend.text import Tokens
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, Target, targets_of

_SHORTEST = 1200  # characters in a passage of running text
_LONGEST = 20_000
_LINES_AT_A_TIME = 2048
_BATCH_CHARACTERS = 1 << 16
_OVERHEAD = 6  # tokens added to a passage's cost, as a short one teaches less about context
_FREQUENCY_POWER = 0.8  # an entry's worth grows a little more slowly than its frequency
_SMOOTHING = 5.0  # instances that every entry is taken to have already


class _Pool(NamedTuple):
    """The passages to choose from."""

    texts: list[str]
    sizes: np.ndarray  # in tokens
    entry_counts: sparse.csr_array  # [passages, entries]


def passages_of(source: TextSource) -> Iterator[str]:
    """Running text is gathered into passages. Any other text has a passage in each line."""
    held = ""
    for line in _lines(source):
        held += line.strip() + "\n\n"
        if len(held) >= _SHORTEST or not source.running:
            for start in range(0, len(held), _LONGEST):
                yield held[start : start + _LONGEST]
            held = ""
    if held:
        yield held


def _lines(source: TextSource) -> Iterator[str]:
    with reading(source.name, tf.errors.OpError):
        for batch in source.dataset().batch(_LINES_AT_A_TIME).as_numpy_iterator():
            for line in batch:
                yield line.decode()


def analysed(texts: Iterable[str]) -> Iterator[tuple[list[str], list[Sentence]]]:
    """Batches of passages and their sentences, whose documents are numbers within the batch."""
    for batch in _batches(texts):
        yield batch, frontend.shipped().sentences(batch)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch = []
    characters = 0
    for text in texts:
        batch.append(text)
        characters += len(text)
        if characters >= _BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def shards(
    sources: Sequence[TextSource],
    overlap: OverlapFilter,
    inventory: Inventory,
    labelled: Sequence[Sentence],
    tokens: int,
) -> list[list[str]]:
    """Groups of passages with about `tokens` each, the most useful first.

    An entry is worth more the commoner it is and the more senses it has, and less the more
    instances it has in `labelled` and in the shards before.
    """
    pool = _read_pool(sources, overlap, inventory)
    sense_counts = np.diff(inventory.word_starts)
    frequencies = pool.entry_counts.sum(axis=0)
    worth = frequencies**_FREQUENCY_POWER * np.log(sense_counts)
    labelled_entries = _entries(targets_of(labelled), inventory)
    seen = np.bincount(labelled_entries, minlength=len(sense_counts)) + _SMOOTHING

    groups = []
    waiting = np.flatnonzero(pool.entry_counts @ worth)  # those that have an ambiguous word
    while len(waiting):
        gains = pool.entry_counts @ (worth / seen) / (pool.sizes + _OVERHEAD)
        best_first = waiting[np.argsort(-gains[waiting], kind="stable")]
        count = pool.sizes[best_first].cumsum().searchsorted(tokens) + 1
        taken = best_first[:count]
        waiting = best_first[count:]
        seen += pool.entry_counts[taken].sum(axis=0)
        groups.append([pool.texts[number] for number in taken])
    return groups


def _read_pool(
    sources: Sequence[TextSource], overlap: OverlapFilter, inventory: Inventory
) -> _Pool:
    """Passages that repeat protected text are dropped."""
    texts: list[str] = []
    sizes = []
    owners: list[int] = []  # for each instance, the number of its passage
    entries: list[int] = []
    all_texts = itertools.chain.from_iterable(map(passages_of, sources))
    for passages, sentences in analysed(tqdm(all_texts, "reading", unit=" passages", disable=None)):
        number_of_document = {}
        for place, size in clean_sizes(passages, overlap).items():
            number_of_document[str(place)] = len(texts)
            texts.append(passages[place])
            sizes.append(size)
        for sentence in sentences:
            if sentence.document in number_of_document:
                found = _entries(sentence.targets, inventory)
                entries += found
                owners += [number_of_document[sentence.document]] * len(found)

    shape = (len(texts), len(inventory.word_starts) - 1)
    places = (np.array(owners, np.int64), np.array(entries, np.int64))
    entry_counts = sparse.csr_array((np.ones(len(entries)), places), shape)
    return _Pool(texts, np.array(sizes), entry_counts)


def _entries(targets: Iterable[Target], inventory: Inventory) -> list[int]:
    """The numbers of the targets' entries, for those that the inventory has."""
    numbers = [inventory.word_number(target.lemma, target.pos) for target in targets]
    return [number for number in numbers if number >= 0]


def clean_sizes(passages: Sequence[str], overlap: OverlapFilter) -> dict[int, int]:
    """By place, the tokens in each passage from which the filter would drop no sentence."""
    tokens = Tokens.of(passages)
    sentences = tokens.sentences()
    # The filter returns the very lists that it was given, so equal sentences can be told apart.
    kept_ids = {id(sentence) for sentence in overlap.clean(sentences)}
    owners = tokens.owner[tokens.sentence_bounds[:-1]].tolist()
    pairs = zip(owners, sentences, strict=True)
    unclean = {owner for owner, sentence in pairs if id(sentence) not in kept_ids}
    sizes = np.bincount(tokens.owner, minlength=len(passages)).tolist()
    return {place: size for place, size in enumerate(sizes) if place not in unclean}
