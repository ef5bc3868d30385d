"""A corpus as flat arrays of token ids, and what a model makes of its instances."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from wsd_tag.indexing import next_power_of_two
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, System, Target
from wsd_tag.vocabulary import Vocabulary, pieces_of


@dataclasses.dataclass(frozen=True)
class Instances:
    """Sentences end to end as token ids, and where the targets lie in them.

    Every array but `tokens` has an item for each target that the inventory knows. `targets` has
    their records, unless they come from arrays that have none.
    """

    tokens: np.ndarray
    targets: list[Target]
    first: np.ndarray  # the target's first token
    last: np.ndarray  # and its last: "took place" has two
    start: np.ndarray  # its sentence's first token
    end: np.ndarray  # one past its sentence's last
    document: np.ndarray  # a number that rises with each new one
    word: np.ndarray  # its entry's number in the inventory
    first_sense: np.ndarray
    sense_count: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts end to end, as one text, without their `targets`."""
        token_counts = np.array([len(part.tokens) for part in parts])
        offsets = np.cumsum(token_counts) - token_counts
        fields = {}
        for name in ("tokens", "word", "first_sense", "sense_count"):
            fields[name] = np.concatenate([getattr(part, name) for part in parts])
        # Places among the tokens move by the part's offset. So do the documents' numbers: a part
        # has no more documents than tokens, so that keeps them apart from the next part's.
        for name in ("first", "last", "start", "end", "document"):
            pairs = zip(parts, offsets, strict=True)
            fields[name] = np.concatenate([getattr(part, name) + offset for part, offset in pairs])
        return cls(targets=[], **fields)

    def answers(self, ranks: np.ndarray, inventory: Inventory) -> Answers:
        """Turns each target's chosen rank, from 0, into its sense key."""
        senses = (self.first_sense + ranks).tolist()
        pairs = zip(self.targets, senses, strict=True)
        return {target.id: (inventory.keys[sense],) for target, sense in pairs}

    def first_senses(self, first: float = 1, others: float = 0) -> np.ndarray:
        """[targets, the most senses that one has], with `first` in column 0."""
        table = np.full((len(self.word), self.sense_count.max(initial=1)), others, np.float32)
        table[:, 0] = first
        return table

    def gold(self, inventory: Inventory) -> np.ndarray:
        """Marks each target's labels by rank, as [targets, a power of two]."""
        width = next_power_of_two(int(self.sense_count.max(initial=1)))
        gold = np.zeros((len(self.targets), width), bool)
        first_senses = self.first_sense.tolist()
        for number, target in enumerate(self.targets):
            for key in target.senses:
                sense = inventory.find(target.lemma, target.pos, key)
                if sense is not None:
                    gold[number, sense - first_senses[number]] = True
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
    """Leaves out the sentences without targets, and the targets that the inventory lacks."""
    sentences = [sentence for sentence in sentences if sentence.targets]
    words = [word for sentence in sentences for word in sentence.words]
    ids_of_word = {word: vocabulary.ids(pieces_of(word)) for word in dict.fromkeys(words)}
    word_ids = [ids_of_word[word] for word in words]
    # The first token of each word, and the first word of each sentence. Both also have the end.
    word_bounds = np.cumsum([0, *map(len, word_ids)])
    sentence_bounds = np.cumsum([0, *(len(sentence.words) for sentence in sentences)])

    targets = []
    entry_numbers = []
    sentence_numbers = []
    for sentence_number, sentence in enumerate(sentences):
        for target in sentence.targets:
            entry_number = inventory.word_number(target.lemma, target.pos)
            if entry_number >= 0:
                targets.append(target)
                entry_numbers.append(entry_number)
                sentence_numbers.append(sentence_number)

    entries = np.array(entry_numbers, np.int64)
    owners = np.array(sentence_numbers, np.int64)
    positions = np.array([target.position for target in targets], np.int64)
    target_words = sentence_bounds[owners] + positions
    return Instances(
        tokens=np.fromiter(itertools.chain.from_iterable(word_ids), np.int32),
        targets=targets,
        first=word_bounds[target_words],
        last=word_bounds[target_words + 1] - 1,
        start=word_bounds[sentence_bounds[owners]],
        end=word_bounds[sentence_bounds[owners + 1]],
        document=_document_numbers(sentences)[owners],
        word=entries,
        first_sense=inventory.word_starts[entries],
        sense_count=inventory.word_starts[entries + 1] - inventory.word_starts[entries],
    )


def _document_numbers(sentences: Sequence[Sentence]) -> np.ndarray:
    """For each sentence, a number that rises whenever the document changes."""
    numbers = []
    documents = itertools.groupby(sentences, lambda sentence: sentence.document)
    for number, (_, own_sentences) in enumerate(documents):
        numbers += [number for _ in own_sentences]
    return np.array(numbers, np.int64)
