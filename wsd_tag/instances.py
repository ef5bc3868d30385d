"""A corpus as flat arrays of token ids, and what a model makes of its instances."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, System, Target
from wsd_tag.vocabulary import Vocabulary, pieces_of


@dataclasses.dataclass(frozen=True)
class Instances:
    """Sentences end to end as token ids, and where the targets lie in them.

    Every array but `tokens` has an entry for each of `targets`: those that the inventory knows.
    """

    tokens: np.ndarray
    targets: list[Target]
    first: np.ndarray  # the target's first token
    last: np.ndarray  # and its last: "took place" has two
    start: np.ndarray  # its sentence's first token
    end: np.ndarray  # one past its sentence's last
    document: np.ndarray  # a number that rises with each new one
    word: np.ndarray  # its number in the inventory
    first_sense: np.ndarray
    sense_count: np.ndarray

    def answers(self, ranks: np.ndarray, inventory: Inventory) -> Answers:
        """Turns each target's chosen rank, from 0, into its sense key."""
        senses = (self.first_sense + ranks).tolist()
        return {t.id: (inventory.keys[s],) for t, s in zip(self.targets, senses, strict=True)}

    def first_senses(self, first: float = 1, others: float = 0) -> np.ndarray:
        """[targets, the most senses that one has], with `first` in column 0."""
        table = np.full((len(self.targets), self.sense_count.max(initial=1)), others, np.float32)
        table[:, 0] = first
        return table

    def gold(self, inventory: Inventory) -> np.ndarray:
        """Marks each target's labels by rank, as [targets, a power of two]."""
        width = 1 << int(self.sense_count.max(initial=1) - 1).bit_length()
        gold = np.zeros((len(self.targets), width), bool)
        starts = self.first_sense.tolist()
        for row, (target, start) in enumerate(zip(self.targets, starts, strict=True)):
            for key in target.senses:
                sense = inventory.find(target.lemma, target.pos, key)
                if sense is not None:
                    gold[row, sense - start] = True
        return gold


class Ranking(NamedTuple):
    instances: Instances
    probabilities: np.ndarray  # [targets, ranks]

    def answers(self, inventory: Inventory) -> Answers:
        return self.instances.answers(self.probabilities.argmax(axis=1), inventory)


class Ranker(System, Protocol):
    """A `System` that also gives each sense's probability."""

    @property
    def inventory(self) -> Inventory: ...

    def rank(self, sentences: Sequence[Sentence]) -> Ranking: ...


def encode(
    sentences: Sequence[Sentence], vocabulary: Vocabulary, inventory: Inventory
) -> Instances:
    sentences = [sentence for sentence in sentences if sentence.targets]
    words = [word for sentence in sentences for word in sentence.words]
    pieces = {word: vocabulary.ids(pieces_of(word)) for word in set(words)}
    encoded = [pieces[word] for word in words]
    edges = np.cumsum([0, *map(len, encoded)])

    targets, rows, start = [], [], 0
    names = [sentence.document for sentence in sentences]
    documents = itertools.accumulate(map(str.__ne__, names, names[1:], strict=False), initial=0)
    for sentence, document in zip(sentences, documents, strict=False):
        end = start + len(sentence.words)
        for target in sentence.targets:
            number = inventory.word_number(target.lemma, target.pos)
            if number >= 0:
                targets.append(target)
                rows.append((start + target.position, start, end, document, number))
        start = end
    position, starts, ends, owners, word = np.array(rows, np.int64).reshape(-1, 5).T
    return Instances(
        tokens=np.fromiter(itertools.chain.from_iterable(encoded), np.int32),
        targets=targets,
        first=edges[position],
        last=edges[position + 1] - 1,
        start=edges[starts],
        end=edges[ends],
        document=owners,
        word=word,
        first_sense=inventory.word_starts[word],
        sense_count=inventory.word_starts[word + 1] - inventory.word_starts[word],
    )
