"""Training over a transformer: what the shared loop needs."""

import collections
import functools

import keras
import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.glosses.calibration import calibrate
from common.glosses.examples import example_sentences
from common.nn.packing import MASKS
from common.resources import load
from common.text.overlap import OverlapFilter
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.folder import ENCODER, GLOSSES, INVENTORY
from common.training.job import Job
from hcan.accurate.frozen import Frozen
from hcan.accurate.glosses import gloss_features
from hcan.accurate.model import AccurateModel
from hcan.accurate.pretrained import Pretrained
from hcan.accurate.settings import AccurateSettings
from hcan.accurate.system import AccurateSystem
from wsd_tag.arrays import Arrays
from wsd_tag.errors import WsdError
from wsd_tag.glosses.candidates import static_size
from wsd_tag.instances import encode
from wsd_tag.records import Sentence, targets_of

_SAMPLE_STEPS = 4  # from which the features' mean and spread are taken


class _Corpus:
    """Sentences as rows, with the frozen layers' output and the labels of each span."""

    def __init__(self, system: AccurateSystem, sentences: list[Sentence], name: str) -> None:
        self.rows = rows = system.rows(sentences)
        instances = encode(sentences, system.vocabulary, system.inventory)
        own = np.flatnonzero(instances.sense_count > 1)[rows.numbers]
        self.first_sense, self.sense_count = instances.first_sense[own], instances.sense_count[own]
        self.gold = instances.gold(system.inventory)[own]
        self.senses = [instances.targets[i].senses[0] for i in own.tolist()]
        self.states: list[np.ndarray] = []  # by row
        self.tapped: list[np.ndarray] = []  # by span
        for _, batch in system.frozen.batches(rows, name):
            self.states += [*batch["states"].reshape(*batch["pieces"].shape, -1)]
            self.tapped += [*batch["tapped"]]


class AccurateJob(Job):
    def __init__(
        self,
        settings: AccurateSettings,
        task: Task,
        encoders: tuple[Pretrained, Pretrained],
        overlap: OverlapFilter,
        seed: int,
        cluster: Cluster,
    ) -> None:
        """`encoders` are the context's and the glosses'."""
        self.settings, self.task, self.seed, self.cluster = settings, task, seed, cluster
        inventory, policy = task.inventory, cluster.policy
        if not any(len(inventory.senses(t.lemma, t.pos)) > 1 for t in targets_of(task.train)):
            raise WsdError("--train: no word in the corpus has more than one sense")
        encoder = encoders[0].arrays(settings.layers)
        glosses = gloss_features(inventory, encoders[1], policy)
        self._fixed = {
            ENCODER: encoder,
            GLOSSES: {"features": glosses},
            INVENTORY: inventory.arrays,
        }
        sizes = settings.frozen_layers, settings.tapped_layer, settings.row_length
        frozen = Frozen(encoder, *sizes, policy, encoders[0].provenance["fingerprint"])
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = AccurateModel(settings, encoder, glosses, dtype=policy)
        self.system = AccurateSystem(settings, inventory, frozen, self.model)

        texts = {"corpus": task.train}
        if settings.examples:
            texts["examples"] = example_sentences(
                inventory, load.irregular_forms(inventory), overlap
            )
        self._corpora = [_Corpus(self.system, text, name) for name, text in texts.items() if text]
        counts = collections.Counter(self._corpora[0].senses)
        weights = [
            np.array([counts[sense] + 1.0 for sense in corpus.senses]) ** -settings.rare_weight
            for corpus in self._corpora
        ]
        self._weights = [own / np.concatenate(weights).mean() for own in weights]
        self._rows = [(i, row) for i, c in enumerate(self._corpora) for row in range(len(c.rows))]
        self._order = functools.lru_cache(1)(self._shuffled)
        self.steps_per_epoch = -(-len(self._rows) // settings.rows_per_step)
        self.batch_size = -(-sum(map(len, weights)) // self.steps_per_epoch)

        sample = [self._batch(step, 0, 1) for step in range(_SAMPLE_STEPS)]
        features = np.concatenate([np.asarray(self.model.features(batch)) for batch in sample])
        self.model.mean.assign(features.mean(axis=0))
        self.model.spread.assign(features.std(axis=0) + 1e-3)

    def _shuffled(self, epoch: int) -> np.ndarray:
        return np.random.default_rng([self.seed, 0, epoch]).permutation(len(self._rows))

    def fixed_files(self) -> dict[str, Arrays]:
        return self._fixed

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self.batch(step, share.replica), steps)

    def batch(self, step: int, replica: int) -> Arrays:
        return self._batch(step, replica, self.cluster.replicas, self.cluster.xla)

    def _batch(self, step: int, replica: int, replicas: int, static: bool = False) -> Arrays:
        """A short step is filled with rows that have no weight."""
        settings, length = self.settings, self.settings.row_length
        epoch, number = divmod(step, self.steps_per_epoch)
        chosen = self._order(epoch)[number * settings.rows_per_step :][: settings.rows_per_step]
        share = -(-settings.rows_per_step // replicas)
        rng = np.random.default_rng([self.seed, 1, step])
        noise = rng.integers(MASKS, size=(len(chosen), length), dtype=np.int32)

        rows, spans = [], []
        for slot, place in enumerate(range(replica * share, (replica + 1) * share)):
            part, row = self._rows[chosen[place % len(chosen)]]
            corpus = self._corpora[part]
            own, arrays = corpus.rows.batch(np.array([row]))
            rows.append(
                {
                    "states": corpus.states[row],
                    "passages": arrays["passages"],
                    "noise": noise[place % len(chosen)],
                }
            )
            spans.append(
                {
                    **{end: arrays[end] + slot * length for end in ("first", "last")},
                    "tapped": np.stack([corpus.tapped[i] for i in own]),
                    "first_sense": corpus.first_sense[own],
                    "sense_count": corpus.sense_count[own],
                    "wanted": _widened(corpus.gold[own], self._width),
                    "weights": np.float32(self._weights[part][own] * (place < len(chosen))),
                    # Examples are not a sample of usage, so they owe nothing to the senses' order.
                    "prior": np.full(len(own), settings.rank_bias * (part == 0), np.float32),
                }
            )
        by_span = _joined(spans)
        if static:
            count = len(by_span["first"])
            places = np.arange(static_size(count))
            by_span = {name: array[places % count] for name, array in by_span.items()}
            by_span["weights"] *= places < count
        words = by_span.pop("first_sense"), by_span.pop("sense_count")
        candidates = self.system.candidates.batch(*words, self._width, static)
        return {**_joined(rows), **by_span, **candidates, "shift": noise[0, 0, ...]}

    @property
    def _width(self) -> int:
        return max(corpus.gold.shape[1] for corpus in self._corpora)

    def evaluate(self) -> dict[str, float]:
        figures = calibrate(self.system, self.task)
        self.model.head.calibration.assign(self.system.calibration)
        return figures


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _widened(table: np.ndarray, width: int) -> np.ndarray:
    return np.pad(table, ((0, 0), (0, width - table.shape[1])))
