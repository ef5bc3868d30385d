"""It Makes Sense (Zhong and Ng 2010): a linear SVM for each word.

With word vectors, it also has the feature of Iacobacci, Pilehvar and Navigli (2016).
"""

import collections
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.svm import LinearSVC

from common.lexicon.tags import universal_tag
from common.lexicon.vectors import WordVectors
from wsd_tag.inventory import Inventory, Word
from wsd_tag.records import Answers, Sentence, Target
from wsd_tag.tokens import tokenize

Example = tuple[Sentence, Target]
_COLLOCATIONS = (
    (-2, -2),
    (-1, -1),
    (1, 1),
    (2, 2),
    (-2, -1),
    (-1, 1),
    (1, 2),
    (-3, -1),
    (-2, 1),
    (-1, 2),
    (1, 3),
)
_MARGIN = 3  # the furthest that a tag or a collocation is from the target
_REACH, _LAST_WEIGHT = 10, 0.1  # word vectors fade to this weight at this distance


def features(sentence: Sentence, target: Target) -> dict[str, float]:
    """Tags up to three words away, eleven collocations, and the sentence's content words."""
    own_words = [word.lower() for word in sentence.words]
    words = _with_margins(own_words)
    tags = _with_margins([universal_tag(tag) for tag in sentence.tags])
    centre = target.position + _MARGIN

    names = [f"form {words[centre]}"]
    for offset in range(-_MARGIN, _MARGIN + 1):
        names.append(f"tag {offset} {tags[centre + offset]}")
    for first, last in _COLLOCATIONS:
        collocation = " ".join(words[centre + first : centre + last + 1])
        names.append(f"words {first} {last} {collocation}")
    other_words = own_words[: target.position] + own_words[target.position + 1 :]
    for token in tokenize(" ".join(other_words)):
        if token.isalpha() and token not in ENGLISH_STOP_WORDS:
            names.append(token)
    return dict.fromkeys(names, 1.0)


def _with_margins(items: list[str]) -> list[str]:
    return ["<s>"] * _MARGIN + items + ["</s>"] * _MARGIN


class Ims:
    """A word's SVM is fitted when the word is asked about. Unseen words take the first sense."""

    def __init__(
        self,
        inventory: Inventory,
        train: Sequence[Sentence],
        vectors: WordVectors | None = None,
        vector_scale: float = 0.4,
    ) -> None:
        self.inventory, self.examples = inventory, _by_word(train)
        self.vectors, self.vector_scale = vectors, vector_scale
        self.cost = 0.03 if vectors else 0.1  # chosen on development data, like the scale

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        answers: dict[str, tuple[str]] = {}
        for entry, queries in _by_word(sentences).items():
            keys = self.inventory.candidates(*entry)
            if not keys:
                continue
            ranks = self._classify(self.examples.get(entry, []), keys, queries)
            for (_, target), rank in zip(queries, ranks, strict=True):
                answers[target.id] = (keys[rank],)
        return answers

    def _classify(
        self, examples: list[Example], keys: list[str], queries: list[Example]
    ) -> list[int]:
        """The rank of each query's sense among `keys`."""
        ranks = [keys.index(target.senses[0]) for _, target in examples]
        if len(set(ranks)) < 2:
            only_rank = ranks[0] if ranks else 0
            return [only_rank] * len(queries)
        vectorizer = DictVectorizer().fit([features(*example) for example in examples])
        model = LinearSVC(C=self.cost, dual=True, tol=0.1, random_state=0)
        model.fit(self._matrix(vectorizer, examples), ranks)
        return model.predict(self._matrix(vectorizer, queries)).tolist()

    def _matrix(self, vectorizer: DictVectorizer, examples: list[Example]) -> sparse.csr_matrix:
        parts = [vectorizer.transform([features(*example) for example in examples])]
        if self.vectors:
            embedded = [self._embedded(self.vectors, *example) for example in examples]
            parts.append(sparse.csr_matrix(embedded))
        matrix = sparse.hstack(parts, "csr")
        # The SVM takes only 32-bit indices.
        matrix.indices = matrix.indices.astype(np.int32)
        matrix.indptr = matrix.indptr.astype(np.int32)
        return matrix

    def _embedded(self, vectors: WordVectors, sentence: Sentence, target: Target) -> np.ndarray:
        """The sum of the neighbours' vectors, whose weights fall with their distance."""
        before = tokenize(" ".join(sentence.words[: target.position]))
        after = tokenize(" ".join(sentence.words[target.position + 1 :]))
        left, right = before[::-1][:_REACH], after[:_REACH]  # each from the nearest
        distances = np.concatenate([np.arange(len(left)), np.arange(len(right))])
        weights = _LAST_WEIGHT ** (distances / (_REACH - 1))
        return self.vector_scale * weights @ vectors.table(left + right)


def _by_word(sentences: Sequence[Sentence]) -> dict[Word, list[Example]]:
    examples = collections.defaultdict(list)
    for sentence in sentences:
        for target in sentence.targets:
            examples[target.lemma, target.pos].append((sentence, target))
    return dict(examples)
