"""Training the fast model: what the shared loop needs."""

import dataclasses
import functools
import json
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.glosses.calibration import calibrate
from common.glosses.examples import example_sentences
from common.glosses.labels import Labels, Lesson
from common.lexicon.vectors import WordVectors, known_words, principal_components
from common.nn.packing import MASKS
from common.resources import load
from common.text.overlap import OverlapFilter
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.job import Job
from fofe_wsd.fast.model import FastModel
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.fast.network import Featurizer, Inputs
from wsd_tag.fast.settings import FastSettings
from wsd_tag.fast.system import FastSystem
from wsd_tag.glosses.candidates import Candidates, ambiguous_only, static_size
from wsd_tag.instances import Instances, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import Vocabulary

_ALONE = 4  # one target in this many has only its sentence for a topic, as short texts do


class FastJob(Job):
    def __init__(
        self,
        settings: FastSettings,
        task: Task,
        labels: Labels,
        vectors: WordVectors,
        overlap: OverlapFilter,
        seed: int,
        cluster: Cluster,
    ) -> None:
        self.settings, self.task, self.seed, self.cluster = settings, task, seed, cluster
        inventory = task.inventory
        vocabulary = Vocabulary(
            known_words(vectors, settings.vocabulary_size, task.train, inventory)
        )
        table = principal_components(vectors.table(vocabulary.words), settings.components)
        own = {k: v for k, v in dataclasses.asdict(settings).items() if k != "vectors"}
        self._fixed = inventory.arrays | {
            "settings": pack_lines([json.dumps(own)]),
            "vocabulary": pack_lines(vocabulary.words),
            "vectors": table,
        }

        texts = [[], task.train]
        if settings.examples:
            texts[0] = example_sentences(inventory, load.irregular_forms(inventory), overlap)
        gold = [_gold(text, vocabulary, inventory) for text in texts]
        taught = [*labels.lessons(vocabulary)]
        self._examples = len(gold[0].instances.word)
        self._instances = _joined([part.instances for part in gold + taught])
        self._wanted = np.concatenate([part.probabilities for part in gold + taught])
        self._places = np.cumsum(self._instances.sense_count) - self._instances.sense_count
        everything = np.arange(len(self._places))
        self._inputs = Inputs(Featurizer(settings, table, inventory), self._instances, everything)
        self._candidates = Candidates(inventory)
        self._order = functools.lru_cache(1)(self._shuffled)
        self.steps_per_epoch = -(-len(self._inputs.rows) // settings.rows_per_step)
        self.batch_size = -(-len(everything) // self.steps_per_epoch)

        senses = labels.senses().astype(np.float32)
        senses = (senses - senses.mean(axis=0)) / senses.std()
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.model = FastModel(settings, table.shape[1], senses, dtype=cluster.policy)

    def _shuffled(self, epoch: int) -> np.ndarray:
        return np.random.default_rng([self.seed, 0, epoch]).permutation(len(self._inputs.rows))

    def fixed_files(self) -> dict[str, Arrays]:
        return {}

    def arrays(self) -> Arrays:
        """What `FastSystem` takes."""
        return self._fixed | self.model.arrays()

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self.batch(step, share.replica), steps)

    def batch(self, step: int, replica: int) -> Arrays:
        """An epoch's last step is filled up with its first rows."""
        settings, static = self.settings, self.cluster.xla
        epoch, number = divmod(step, self.steps_per_epoch)
        share = -(-settings.rows_per_step // self.cluster.replicas)
        slots = np.arange(replica * share, (replica + 1) * share)
        rows = self._order(epoch).take(number * settings.rows_per_step + slots, mode="wrap")
        members, batch = self._inputs.rows.batch(rows, 64 if static else 1)
        weights = slots[batch["chosen"] // batch["first"].shape[1]] < settings.rows_per_step
        if static:
            size = static_size(len(members))
            members, batch["chosen"] = (np.resize(x, size) for x in (members, batch["chosen"]))
            weights = np.pad(weights, (0, size - len(weights)))
        shift = np.random.default_rng([self.seed, 1, step]).integers(MASKS, dtype=np.int32)
        noise = ((members + shift) % MASKS).astype(np.int32)
        batch = self._inputs.completed(members, batch, np.int8(noise % _ALONE == 0))
        if static:
            count, width = batch["vectors"].shape
            batch["vectors"] = np.resize(batch["vectors"], (static_size(count), width))

        counts = self._instances.sense_count[members]
        width = static_size(int(counts.max())) if static else counts.max()
        batch |= self._candidates.batch(self._instances.first_sense[members], counts, width, static)
        wanted = self._wanted.take(self._places[members, None] + np.arange(width), mode="clip")
        wanted *= batch["is_sense"]
        return batch | {
            "wanted": wanted / wanted.sum(axis=1, keepdims=True),
            "weights": weights.astype(np.float32),
            # Examples are not a sample of usage, so they owe nothing to the senses' order.
            "prior": np.float32(settings.rank_bias) * (members >= self._examples),
            "noise": noise,
            "shift": np.array(shift),
        }

    def evaluate(self) -> dict[str, float]:
        system = FastSystem(self.arrays())
        figures = calibrate(system, self.task)
        self.model.head.calibration.assign(system.calibration)
        return figures


def _gold(sentences: Sequence[Sentence], vocabulary: Vocabulary, inventory: Inventory) -> Lesson:
    instances = encode(ambiguous_only(sentences, inventory), vocabulary, inventory)
    gold = instances.gold(inventory)
    own = gold[np.arange(gold.shape[1]) < instances.sense_count[:, None]]
    return Lesson(instances, own.astype(np.float32))


def _joined(parts: list[Instances]) -> Instances:
    sizes = np.cumsum([0, *(len(part.tokens) for part in parts)])
    fields = {
        name: np.concatenate(
            [getattr(part, name) + size for part, size in zip(parts, sizes, strict=False)]
        )
        for name in ("first", "last", "start", "end", "document")  # no part has more than tokens
    }
    for name in ("tokens", "word", "first_sense", "sense_count"):
        fields[name] = np.concatenate([getattr(part, name) for part in parts])
    return Instances(targets=[], **fields)
