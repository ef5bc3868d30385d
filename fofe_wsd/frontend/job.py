"""Training the front end on SemCor: what the shared loop needs."""

import collections
import itertools
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, principal_components
from common.nn.dropout import KeyedDropout
from common.nn.packing import MASKS
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.job import Job
from fofe_wsd.frontend.settings import FrontEndSettings
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.frontend.analysis import biased, choose
from wsd_tag.frontend.lexicon import INFLECTIONS, Irregular, Readings, lexicon_arrays
from wsd_tag.frontend.network import ABSENT, CLUES, FACTS, REACH, Featurizer, ending, option_scores
from wsd_tag.records import Sentence, fully_labelled, targets_of
from wsd_tag.tokens import locate
from wsd_tag.vocabulary import Vocabulary

MODEL = "frontend"
_FOLDS = 12
_SHAPE_SIZE, _READING_SIZE = 48, 96


class ReadingModel(keras.Model):
    """A batch is `Featurizer`'s, with noise [L], and gold [L, 1 + K] whose column 0 is none."""

    few_large_operations = False
    rebuilt_weights = ("tokens_table",)  # from the word vectors

    def __init__(self, settings: FrontEndSettings, vectors: np.ndarray, shapes: int) -> None:
        super().__init__(name=MODEL, dtype="float32")
        token, window = settings.token_size, settings.window_size
        sizes = {
            "tokens_table": vectors.shape,
            "shapes_table": (shapes, _SHAPE_SIZE),
            "token": (vectors.shape[1] + _SHAPE_SIZE + CLUES, token),
            "token_bias": (token,),
            "outside": (1, token),
            "window": ((2 * REACH + 1) * token, window),
            "window_bias": (window,),
            "first": (window, _READING_SIZE),
            "last": (window, _READING_SIZE),
            "facts": (FACTS, _READING_SIZE),
            "score": (_READING_SIZE, 1),
        }
        self.own = {
            name: self.add_weight(shape, trainable=name != "tokens_table", name=name)
            for name, shape in sizes.items()
        }
        self.own["tokens_table"].assign(vectors)
        self.dropouts = [KeyedDropout(settings.dropout, seed) for seed in range(2)]
        for dropout, width in zip(self.dropouts, (token, window), strict=True):
            dropout.build((None, width))

    def call(self, batch: dict[str, Any], training: bool = False) -> dict[str, Any]:
        dropouts, noise = iter(self.dropouts), batch["noise"] if training else None
        weights = {name: weight.value for name, weight in self.own.items()}
        scores = option_scores(ops, weights, batch, lambda x: next(dropouts)(x, noise))
        logits, gold = ops.pad(scores, [(0, 0), (1, 0)]), ops.cast(batch["gold"], "float32")
        losses = ops.logsumexp(logits, -1) - ops.logsumexp(logits + ABSENT * (1 - gold), -1)
        real = ops.max(gold, -1)
        return {"scores": scores, "loss": ops.sum(losses * real), "count": ops.sum(real)}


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
        self.settings, self.task, self.seed, self.cluster = settings, task, seed, cluster
        train = fully_labelled(task.train)
        tokens = locate(" ".join(word for sentence in train for word in sentence.words)).tokens
        # SemCor has slashes only inside unlabelled words, so they must not be learned from it.
        ranked = [token for token, _ in collections.Counter(tokens).most_common() if token != "/"]
        endings = collections.Counter(map(ending, ranked[settings.frequent_words :]))
        shapes = ranked[: settings.frequent_words] + [e for e, n in endings.items() if n >= 8]
        vocabulary = Vocabulary(vectors.words[: settings.vocabulary_size])
        self.fixed = lexicon_arrays(task.inventory, exceptions) | {
            "vocabulary": pack_lines(vocabulary.words),
            "shapes": pack_lines(shapes),
            "biases": np.array([settings.eagerness, settings.multiword_bias], np.float32),
        }
        self.featurize = Featurizer(self.fixed)

        # A batch's counts leave its own documents out, as they will any text that is tagged.
        order = {d: i for i, d in enumerate(dict.fromkeys(s.document for s in train))}
        folds = [[s for s in train if order[s.document] % _FOLDS == i] for i in range(_FOLDS)]
        folds = [fold for fold in folds if fold]
        counts = [self._counts(fold) for fold in folds]
        total = self.fixed["counts"] = sum(counts[1:], counts[0])
        rng, self._batches = np.random.default_rng(0), []
        for fold, own in zip(folds, counts, strict=True):
            others, steps = total - own, -(-len(fold) // settings.sentences_per_step)
            for part in np.array_split(rng.permutation(len(fold)), steps):
                self._batches.append(self._labelled([fold[i] for i in part], others)[1])
        self.batch_size = cluster.replicas * len(tokens) // len(self._batches)
        self.steps_per_epoch = -(-len(self._batches) // cluster.replicas)

        table = principal_components(vectors.table(vocabulary.words), settings.components)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = ReadingModel(settings, table / 2, len(self.featurize.shapes))

    def _counts(self, sentences: list[Sentence]) -> np.ndarray:
        counts = np.zeros((len(self.featurize.lexicon.words), len(INFLECTIONS), 2), np.int32)
        readings, batch = self._labelled(sentences, counts)
        right = batch["gold"][:, 1:][batch["options"] > 0]
        np.add.at(counts, (readings.word, readings.inflection, 1 - right), 1)
        return counts

    def _labelled(self, sentences: list[Sentence], counts: np.ndarray) -> tuple[Readings, Arrays]:
        """SemCor labels names as `person`, `group` or `location`, which are not their readings.

        A person's name counts as having no sense. The others are left out: they are made of common
        nouns, which would be lost with them, as the network sees no capitals.
        """
        words = [word for sentence in sentences for word in sentence.words]
        tokens, gaps, starts, _ = locate(" ".join(words))
        owner = np.cumsum([len(word) + 1 for word in words]).searchsorted(starts, "right")
        lengths = [len(sentence.words) for sentence in sentences]
        numbers = np.repeat(np.arange(len(sentences)), lengths)[owner]
        readings, batch = self.featurize(tokens, gaps, numbers, counts)

        entries, named = np.full(len(words), -1), np.zeros(len(words), bool)
        for sentence, offset in zip(sentences, itertools.accumulate([0, *lengths]), strict=False):
            for t in sentence.targets:
                entries[offset + t.position] = self.task.inventory.word_number(t.lemma, t.pos)
                named[offset + t.position] = t.lemma == "person"
        first, last, word, _ = readings
        edges = np.diff(owner, prepend=-1, append=len(words)) != 0
        whole = edges[first] & edges[last + 1] & (owner[first] == owner[last])
        right = whole & (entries[owner[first]] == word)
        # No loss inside a labelled word, nor on one whose lemma is not among its readings.
        matched = np.isin(owner, owner[first[right]])
        none = ~matched & ((entries < 0) | named)[owner]
        return readings, batch | {"gold": np.c_[none, np.append(False, right)[batch["options"]]]}

    def fixed_files(self) -> dict[str, Arrays]:
        return {}

    def arrays(self) -> Arrays:
        """What `FrontEnd` takes."""
        return self.fixed | {name: weight.numpy() for name, weight in self.model.own.items()}

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self.batch(step, share.replica), steps)

    def batch(self, step: int, replica: int) -> Arrays:
        epoch, number = divmod(step, self.steps_per_epoch)
        order = np.random.default_rng([self.seed, 0, epoch]).permutation(len(self._batches))
        batch = self._batches[order.take(number * self.cluster.replicas + replica, mode="wrap")]
        rng = np.random.default_rng([self.seed, 1, step, replica])
        return batch | {"noise": rng.integers(MASKS, size=len(batch["tokens"]), dtype=np.int32)}

    def evaluate(self) -> dict[str, float]:
        """Over spans with their lemma and part of speech. SE7 labels few words: read its recall."""
        figures: dict[str, Any] = {}
        for name, part in self.task.dev.items():
            sentences = fully_labelled(part)
            if targets_of(sentences):
                readings, batch = self._labelled(sentences, self.fixed["counts"])
                outputs = self.model(batch)
                scores = biased(np.asarray(outputs["scores"]), batch, self.fixed["biases"])
                chosen = choose(readings, batch["options"], scores)
                right = batch["gold"][:, 1:][batch["options"] > 0]
                hits = 100 * float(right[chosen].sum())
                figures |= {
                    f"recall_{name}": hits / max(right.sum(), 1),
                    f"f1_{name}": 2 * hits / max(right.sum() + len(chosen), 1),
                    "loss": float(outputs["loss"] / outputs["count"]),
                }
                figures["f1"] = figures[f"f1_{name}"]
        return {name: float(value) for name, value in figures.items()}
