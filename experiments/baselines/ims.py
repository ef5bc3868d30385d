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
_REACH, _LAST_WEIGHT = 10, 0.1  # word vectors fade to this weight at this distance

# SemCor has Penn Treebank tags and the evaluation sets have the universal ones, which these become.
_UNIVERSAL = {
    "NOUN": "NN NNS NNP NNPS NP NPS",
    "VERB": "VB VBD VBG VBN VBP VBZ MD",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB RBR RBS WRB",
    "PRON": "PRP PRP$ PP PR WP WP$",
    "DET": "DT PDT WDT EX",
    "ADP": "IN",
    "NUM": "CD",
    "CONJ": "CC",
    "PRT": "POS RP TO",
    ".": "",
}
_TAGS = {tag: name for name, tags in _UNIVERSAL.items() for tag in (name, *tags.split())}


def universal_tag(tag: str) -> str:
    return _TAGS.get(tag, "X") if tag[:1].isalpha() else "."


def features(sentence: Sentence, target: Target) -> dict[str, float]:
    """Tags up to three words away, eleven collocations, and the sentence's content words."""
    at = target.position + 3
    words = ["<s>"] * 3 + [word.lower() for word in sentence.words] + ["</s>"] * 3
    tags = ["<s>"] * 3 + [*map(universal_tag, sentence.tags)] + ["</s>"] * 3
    names = [f"tag {offset} {tags[at + offset]}" for offset in range(-3, 4)]
    names += [f"words {a} {b} " + " ".join(words[at + a : at + b + 1]) for a, b in _COLLOCATIONS]
    others = tokenize(" ".join(words[3:at] + words[at + 1 : -3]))
    names += [word for word in others if word.isalpha() and word not in ENGLISH_STOP_WORDS]
    return dict.fromkeys([f"form {words[at]}", *names], 1.0)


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
        for word, queries in _by_word(sentences).items():
            if keys := self.inventory.candidates(*word):
                ranks = self._classify(self.examples.get(word, []), keys, queries)
                answers |= {t.id: (keys[r],) for (_, t), r in zip(queries, ranks, strict=True)}
        return answers

    def _classify(
        self, examples: list[Example], keys: list[str], queries: list[Example]
    ) -> list[int]:
        ranks = [keys.index(target.senses[0]) for _, target in examples]
        if len(set(ranks)) < 2:
            return (ranks[:1] or [0]) * len(queries)
        vectorizer = DictVectorizer().fit([features(*example) for example in examples])

        def matrix(rows: list[Example]) -> sparse.csr_matrix:
            parts = [vectorizer.transform([features(*row) for row in rows])]
            if self.vectors:
                parts.append(
                    sparse.csr_matrix([self._embedded(self.vectors, *row) for row in rows])
                )
            joined = sparse.hstack(parts, "csr")
            joined.indices, joined.indptr = (
                x.astype(np.int32) for x in (joined.indices, joined.indptr)
            )
            return joined

        model = LinearSVC(C=self.cost, dual=True, tol=0.1, random_state=0)
        return model.fit(matrix(examples), ranks).predict(matrix(queries)).tolist()

    def _embedded(self, vectors: WordVectors, sentence: Sentence, target: Target) -> np.ndarray:
        left = tokenize(" ".join(sentence.words[: target.position]))[::-1][:_REACH]
        right = tokenize(" ".join(sentence.words[target.position + 1 :]))[:_REACH]
        weights = _LAST_WEIGHT ** (np.r_[: len(left), : len(right)] / (_REACH - 1))
        return self.vector_scale * weights @ vectors.table(left + right)


def _by_word(sentences: Sequence[Sentence]) -> dict[Word, list[Example]]:
    examples = collections.defaultdict(list)
    for sentence in sentences:
        for target in sentence.targets:
            examples[target.lemma, target.pos].append((sentence, target))
    return dict(examples)
