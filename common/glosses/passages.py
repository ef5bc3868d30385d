"""Cuts unlabelled text into passages, and puts first those that are most worth labelling."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import tensorflow as tf
from scipy import sparse
from tqdm import tqdm

from common.text.overlap import OverlapFilter
from common.text.sources import TextSource
from wsd_tag.errors import reading
from wsd_tag.frontend import analysis as frontend
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, targets_of

_SHORTEST, _LONGEST = 1200, 20_000  # characters in a passage of running text
_BATCH = 1 << 16  # characters
_OVERHEAD = 6  # tokens added to a passage's cost, as a short one teaches less about context


def passages_of(source: TextSource) -> Iterator[str]:
    held = ""
    with reading(source.name, tf.errors.OpError):
        for batch in source.dataset().batch(2048).as_numpy_iterator():
            for line in map(bytes.decode, batch):
                held += line.strip() + "\n\n"
                if len(held) >= _SHORTEST or not source.running:
                    yield from (held[i : i + _LONGEST] for i in range(0, len(held), _LONGEST))
                    held = ""
    if held:
        yield held


def analysed(texts: Iterable[str]) -> Iterator[tuple[list[frontend.Passage], list[Sentence]]]:
    """Batches of passages and their sentences, whose documents are numbers within the batch."""
    batch, size = [], 0
    for text in itertools.chain(texts, [None]):
        if text is not None:
            batch.append(frontend.passage_of(text))
            size += len(text)
        if text is None or size >= _BATCH:
            yield batch, frontend.shipped().analyse(batch)[0]
            batch, size = [], 0


def shards(
    sources: Sequence[TextSource],
    overlap: OverlapFilter,
    inventory: Inventory,
    labelled: Sequence[Sentence],
    tokens: int,
) -> list[list[str]]:
    """Groups of passages with about `tokens` each, the most useful first.

    A word is worth more the commoner it is and the more senses it has, and less the more instances
    it has in `labelled` and in the shards before. Passages that repeat protected text are dropped.
    """
    texts: list[str] = []
    costs, owners, words = [], [], []
    lines = itertools.chain.from_iterable(map(passages_of, sources))
    for passages, sentences in analysed(tqdm(lines, "reading", unit=" passages", disable=None)):
        parts = [_sentence_tokens(passage) for passage in passages]
        kept = set(map(id, overlap.clean([sentence for part in parts for sentence in part])))
        numbers = {}
        for number, (passage, part) in enumerate(zip(passages, parts, strict=True)):
            if kept.issuperset(map(id, part)):
                numbers[str(number)] = len(texts)
                texts.append(passage.text)
                costs.append(len(passage.tokens))
        for sentence in sentences:
            if sentence.document in numbers:
                owners += [numbers[sentence.document]] * len(sentence.targets)
                words += [inventory.word_number(t.lemma, t.pos) for t in sentence.targets]

    senses = np.append(np.diff(inventory.word_starts), 1)  # the last stands for unknown words
    places = np.array(owners, np.int64), np.array(words, np.int64) % len(senses)
    counts = sparse.csr_array((np.ones(len(words)), places), (len(texts), len(senses)))
    known = [inventory.word_number(t.lemma, t.pos) % len(senses) for t in targets_of(labelled)]
    seen = np.bincount(known, minlength=len(senses)) + 5.0
    worth, sizes = counts.sum(axis=0) ** 0.8 * np.log(senses), np.array(costs)
    left, groups = np.flatnonzero(counts @ worth), []
    while len(left):
        gains = (counts @ (worth / seen) / (sizes + _OVERHEAD))[left]
        left = left[np.argsort(-gains, kind="stable")]
        taken, left = np.split(left, [sizes[left].cumsum().searchsorted(tokens) + 1])
        seen += counts[taken].sum(axis=0)
        groups.append([texts[number] for number in taken])
    return groups


def _sentence_tokens(passage: frontend.Passage) -> list[list[str]]:
    bounds = itertools.accumulate(passage.lengths, initial=0)
    return [passage.tokens[start:end] for start, end in itertools.pairwise(bounds)]
