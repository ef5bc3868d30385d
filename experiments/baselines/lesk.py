"""Lesk with extended glosses and word vectors, after Basile, Caputo and Semeraro (2014)."""

import collections
import functools
from collections.abc import Iterable, Sequence

import numpy as np

from common.lexicon.vectors import WordVectors
from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, targets_of
from wsd_tag.tokens import tokenize

_ANTONYM = "!"
_RELATED_WEIGHT = 0.5  # of a related synset's gloss, against the sense's own
_SMOOTHING = 1e-3  # a word this frequent counts half


class Lesk:
    """Scores a sense by the cosine of its gloss and the sentence, plus its share in `train`.

    A text's vector is the sum of its centred word vectors, with frequent words weighing little.
    """

    def __init__(
        self,
        inventory: Inventory,
        train: Sequence[Sentence],
        vectors: WordVectors,
        prior: float = 1.0,
    ) -> None:
        self.inventory, self.vectors, self.prior = inventory, vectors, prior
        self.counts = collections.Counter(key for t in targets_of(train) for key in t.senses)
        tokens = tokenize(" ".join(word for sentence in train for word in sentence.words))
        frequencies = np.bincount(self._indices(tokens), minlength=len(vectors.words)) / len(tokens)
        self.weights = _SMOOTHING / (_SMOOTHING + frequencies)
        mass = (frequencies * self.weights).astype(np.float32)
        self.mean = mass @ vectors.matrix / mass.sum()
        self._gloss = functools.cache(self._own_gloss)

    def _indices(self, tokens: Iterable[str]) -> list[int]:
        return [self.vectors.rows[token] for token in tokens if token in self.vectors.rows]

    def _vector(self, words: Iterable[str]) -> np.ndarray:
        indices = self._indices(tokenize(" ".join(words)))
        return self.weights[indices] @ (self.vectors.matrix[indices] - self.mean)

    def _own_gloss(self, number: int) -> np.ndarray:
        synset = self.inventory.synset(number)
        return self._vector([*synset.lemmas, synset.definition, *synset.examples])

    def _extended_gloss(self, sense: int) -> np.ndarray:
        number = self.inventory.synset_number(sense)
        relations = self.inventory.synset(number).relations
        related = sorted({other for symbol, other in relations if symbol != _ANTONYM})
        related_glosses = sum(self._gloss(other) for other in related)
        return _unit(self._gloss(number) + _RELATED_WEIGHT * related_glosses)

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        extended_gloss = functools.cache(self._extended_gloss)
        answers = {}
        for sentence in sentences:
            whole_sentence = self._vector(sentence.words)
            for target in sentence.targets:
                senses = self.inventory.senses(target.lemma, target.pos)
                if not senses:
                    continue
                keys = [self.inventory.keys[sense] for sense in senses]
                context = _unit(whole_sentence - self._vector([sentence.words[target.position]]))
                cosines = np.array([extended_gloss(sense) for sense in senses]) @ context
                counts = np.array([self.counts[key] + 1 for key in keys])
                scores = cosines + self.prior * counts / counts.sum()
                answers[target.id] = (keys[scores.argmax()],)
        return answers


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
