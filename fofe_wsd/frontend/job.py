"""Training the front end on SemCor: what the shared loop needs."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, principal_components
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.job import Job
from fofe_wsd.frontend.batches import FrontEndBatches
from fofe_wsd.frontend.labels import Labeller
from fofe_wsd.frontend.model import ReadingModel
from fofe_wsd.frontend.settings import FrontEndSettings
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.frontend.analysis import biased, choose
from wsd_tag.frontend.features import Featurizer, ending
from wsd_tag.frontend.lexicon import Irregular, lexicon_arrays
from wsd_tag.records import Sentence, fully_labelled, targets_of
from wsd_tag.tokens import locate
from wsd_tag.vocabulary import Vocabulary

_WORDS_FOR_AN_ENDING = 8  # an ending learns a vector if so many rare words have it
_VECTOR_SPREAD = 0.5  # the standard deviation of the word vectors' values


class _Figures(NamedTuple):
    recall: float
    f1: float
    loss: float


class FrontEndJob(Job):
    def __init__(
        self,
        settings: FrontEndSettings,
        task: Task,
        exceptions: Iterable[Irregular],
        vectors: WordVectors,
        seed: int,
        cluster: Cluster,
    ) -> None:
        self._task = task
        train = fully_labelled(task.train)
        tokens = locate(" ".join(word for sentence in train for word in sentence.words)).tokens
        vocabulary = Vocabulary(vectors.words[: settings.vocabulary_size])
        self._untrained = lexicon_arrays(task.inventory, exceptions) | {
            "vocabulary": pack_lines(vocabulary.words),
            "shapes": pack_lines(_shapes(tokens, settings.frequent_words)),
            "biases": np.array([settings.eagerness, settings.multiword_bias], np.float32),
        }
        featurize = Featurizer(self._untrained)
        self._labeller = Labeller(featurize, task.inventory)

        self._batches = FrontEndBatches(self._labeller, train, settings.sentences_per_step, seed)
        self._untrained["counts"] = self._batches.counts
        self.steps_per_epoch = self._batches.steps_per_epoch
        self.batch_size = len(tokens) // self.steps_per_epoch

        table = principal_components(vectors.table(vocabulary.words), settings.components)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = ReadingModel(settings, table * _VECTOR_SPREAD, len(featurize.shapes))

    def arrays(self) -> Arrays:
        """The whole front end, as `FrontEnd` takes it."""
        return self._untrained | self.model.arrays()

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self._batches.batch(step, share), steps)

    def evaluate(self) -> dict[str, float]:
        """Over spans with their lemma and part of speech. SE7 labels few words: read its recall.

        The plain "f1" and "loss" are those of the last development set.
        """
        figures = {}
        for name, part in self._task.dev.items():
            sentences = fully_labelled(part)
            if targets_of(sentences):
                own = self._figures(sentences)
                figures[f"recall_{name}"] = own.recall
                figures[f"f1_{name}"] = own.f1
                figures["loss"] = own.loss
                figures["f1"] = own.f1
        return figures

    def _figures(self, sentences: Sequence[Sentence]) -> _Figures:
        text = self._labeller.labelled(sentences, self._batches.counts)
        outputs = self.model(text.batch)
        scores = ops.convert_to_numpy(outputs["scores"])
        scores = biased(scores, cast(Arrays, text.batch), self._untrained["biases"])
        chosen = choose(text.readings, text.batch["options"], scores)

        hits = int(text.is_right[chosen].sum())
        wanted = int(text.is_right.sum())
        return _Figures(
            recall=100 * hits / max(wanted, 1),
            f1=100 * 2 * hits / max(wanted + len(chosen), 1),
            loss=float(outputs["loss"] / outputs["count"]),
        )


def _shapes(tokens: Sequence[str], frequent_count: int) -> list[str]:
    """What learns a vector: the most frequent tokens, and the usual endings of the others."""
    # SemCor has slashes only inside unlabelled words, so they must not be learned from it.
    ranked = [token for token, _ in collections.Counter(tokens).most_common() if token != "/"]
    endings = collections.Counter(ending(token) for token in ranked[frequent_count:])
    usual_endings = [name for name, count in endings.items() if count >= _WORDS_FOR_AN_ENDING]
    return ranked[:frequent_count] + usual_endings
