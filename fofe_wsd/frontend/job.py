"""Training the front end: what the shared loop needs."""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from scipy.optimize import minimize

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, principal_components
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.job import Job
from fofe_wsd.frontend.batches import FrontEndBatches
from fofe_wsd.frontend.labels import Labeller, Verdicts
from fofe_wsd.frontend.lessons import Lesson, corpus_lessons
from fofe_wsd.frontend.model import ReadingModel
from fofe_wsd.frontend.settings import FrontEndSettings
from fofe_wsd.frontend.states import StateSource
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.frontend.analysis import UNCALIBRATED, FrontEnd, Leanings, calibrated
from wsd_tag.frontend.casing import MUTE, entry_cases, telling_cases
from wsd_tag.frontend.choice import Choice
from wsd_tag.frontend.features import Featurizer, ending
from wsd_tag.frontend.lexicon import Irregular, lexicon_arrays
from wsd_tag.frontend.masks import masked
from wsd_tag.frontend.text import CASES
from wsd_tag.records import Sentence, fully_labelled, targets_of
from wsd_tag.tokens import locate
from wsd_tag.vocabulary import Vocabulary

_WORDS_FOR_AN_ENDING = 8  # an ending learns a vector if so many rare words have it
_CALIBRATION_BOUNDS = [(0.2, 2.0), (-3.0, 3.0)]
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
        parsed: Sequence[Lesson] = (),
        model: StateSource | None = None,
    ) -> None:
        self._task = task
        self._leanings = Leanings(*(getattr(settings, name) for name in Leanings._fields))
        lessons = [*corpus_lessons(task.train, task.inventory, settings.modern), *parsed]
        full_lessons = corpus_lessons(fully_labelled(task.train), task.inventory, settings.modern)
        lessons += full_lessons * (settings.repeats - 1)
        is_casual = np.random.default_rng(0).random(len(lessons)) < settings.lower_case
        for number in np.flatnonzero(is_casual).tolist():
            lessons[number] = lessons[number].casual()
        tokens = [token for lesson in lessons for token in locate(masked(lesson.text)).tokens]
        vocabulary = Vocabulary(vectors.words[: settings.vocabulary_size])
        self._untrained = lexicon_arrays(task.inventory, exceptions) | {
            "vocabulary": pack_lines(vocabulary.words),
            "shapes": pack_lines(_shapes(tokens, settings.frequent_words)),
            "biases": np.array(self._leanings, np.float32),
        }
        if settings.modern:
            self._untrained["entry_cases"] = entry_cases(task.inventory)
        if model:
            self._untrained["states_of"] = pack_lines([model.fingerprint])
        featurize = Featurizer(self._untrained)
        self._labeller = Labeller(featurize, model)

        self._batches = FrontEndBatches(self._labeller, lessons, settings.sentences_per_step, seed)
        self._untrained["counts"] = self._batches.counts
        if settings.modern:
            likelihoods = _case_likelihoods(self._batches.verdicts, featurize.cases)
            self._untrained["case_likelihoods"] = likelihoods
        self.steps_per_epoch = self._batches.steps_per_epoch
        self.batch_size = len(tokens) // self.steps_per_epoch

        table = principal_components(vectors.table(vocabulary.words), settings.components)
        sample = self._batches.batch(0, Share())
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = ReadingModel(
                settings, table * _VECTOR_SPREAD, len(featurize.shapes), sample
            )

    def arrays(self) -> Arrays:
        """The whole front end, as `FrontEnd` takes it."""
        arrays = self._untrained | self.model.arrays()
        return arrays | {"calibration": self._calibration(FrontEnd(arrays))}

    def _calibration(self, front_end: FrontEnd) -> np.ndarray:
        """Fitted on the last development set. Its tags judge the words that have no label."""
        *_, sentences = self._task.dev.values()
        lessons = corpus_lessons(fully_labelled(sentences), self._task.inventory, tags=True)
        verdicts = self._labeller.verdicts(lessons)
        choice = front_end.choice(verdicts.listing, states=self._labeller.states(verdicts))
        is_right = verdicts.may_be_right[choice.chosen()]
        certainties = choice.found().certainty

        def loss(calibration: np.ndarray) -> float:
            probabilities = calibrated(certainties, calibration)
            return -np.log(np.where(is_right, probabilities, 1 - probabilities)).sum()

        return minimize(loss, UNCALIBRATED, bounds=_CALIBRATION_BOUNDS).x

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
        lessons = corpus_lessons(sentences, self._task.inventory, tags=False)
        verdicts = self._labeller.verdicts(lessons)
        batch = self._labeller.labelled(verdicts, self._batches.counts).batch
        outputs = self.model(batch)
        scores = ops.convert_to_numpy(outputs["scores"])
        biases = self._leanings.biases(verdicts.listing.readings, batch["familiar"])
        chosen = Choice(verdicts.listing, batch["options"], scores, biases).chosen()

        hits = int(verdicts.is_right[chosen].sum())
        wanted = int(verdicts.is_right.sum())
        return _Figures(
            recall=100 * hits / max(wanted, 1),
            f1=100 * 2 * hits / max(wanted + len(chosen), 1),
            loss=float(outputs["loss"] / outputs["count"]),
        )


def _case_likelihoods(groups: Sequence[Verdicts], cases: np.ndarray) -> np.ndarray:
    """[a sense's case, the typed one]: the probability of the second, given the first.

    It is counted on the entries whose senses are all written alike, so it needs no sense labels.
    """
    counts = np.ones((len(CASES), len(CASES)))
    for (tokens, readings, _), _, may_be_right, *_ in groups:
        typed = telling_cases(tokens)[readings.first]
        own_cases = cases[readings.word]
        is_counted = may_be_right & (typed != MUTE) & (own_cases.sum(axis=1) == 1)
        is_counted &= readings.first == readings.last
        np.add.at(counts, (own_cases[is_counted].argmax(axis=1), typed[is_counted]), 1)
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def _shapes(tokens: Sequence[str], frequent_count: int) -> list[str]:
    """What learns a vector: the most frequent tokens, and the usual endings of the others."""
    # SemCor has slashes only inside unlabelled words, so they must not be learned from it.
    ranked = [token for token, _ in collections.Counter(tokens).most_common() if token != "/"]
    endings = collections.Counter(ending(token) for token in ranked[frequent_count:])
    usual_endings = [name for name, count in endings.items() if count >= _WORDS_FOR_AN_ENDING]
    return ranked[:frequent_count] + usual_endings
