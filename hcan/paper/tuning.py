"""A run folder's model for Keras's own `fit`, `evaluate` and `predict`."""

import os
from collections.abc import Iterable
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from common.nn.table import RowTable
from common.nn.tensors import Tensor
from common.resources import load
from common.startup import undisturbed
from common.training.batching import Share, mapped
from common.training.folder import CONTENTS, INVENTORY, RESULT, VOCABULARY, WEIGHTS, RunFolder
from common.training.settings import PrecisionSettings
from common.training.weights import assign_weights, saved_arrays
from hcan.paper.batches import as_tensors
from hcan.paper.features import Features
from hcan.paper.grouping import Plan, Step, flat_plan, sense_bucket
from hcan.paper.inputs import HcanBatch
from hcan.paper.kind import kind_of
from hcan.paper.model import Hcan
from hcan.paper.pipeline import LabelledCorpus, step_of
from hcan.paper.system import HcanSystem
from hcan.paper.trained_words import TrainedWords
from wsd_tag.errors import WsdError
from wsd_tag.folder import FORMAT_VERSION, MANIFEST
from wsd_tag.instances import Instances, encode
from wsd_tag.records import Answers, Sentence

type Folder = str | os.PathLike[str]
type Corpus = str | os.PathLike[str] | Iterable[Sentence]


@keras.saving.register_keras_serializable("hcan")
class HcanClassifier(keras.Model):
    """Maps a batch of `dataset` to probabilities [instances, `most_senses`], by rank of sense.

    It brings its own loss, equation 23, and its own accuracy.
    """

    def __init__(self, network: Hcan, most_senses: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)
        self.network = network
        self.most_senses = most_senses
        self.accuracy = keras.metrics.Mean(name="accuracy")
        for layer in network._flatten_layers():
            if isinstance(layer, RowTable) and not layer.given:
                layer.dense_gradient = True
        self.built = True

    def call(self, batch: HcanBatch, training: bool = False) -> Tensor:
        outputs = self.network(batch, training=training)
        if "loss" in outputs:
            self.add_loss(outputs["loss"] / ops.maximum(outputs["count"], 1))
        return self._by_instance(self.network.probabilities(batch, outputs["scores"]))

    def compute_metrics(
        self, x: HcanBatch, y: None, y_pred: Tensor, sample_weight: None = None
    ) -> dict[str, Tensor]:
        gold = self._by_instance(ops.cast(x["gold"], "float32"))
        is_right = ops.take_along_axis(gold, ops.argmax(y_pred, axis=1)[:, None], axis=1)
        self.accuracy.update_state(is_right[:, 0], sample_weight=ops.max(gold, axis=1))
        return self.get_metrics_result()

    def _by_instance(self, values: Tensor) -> Tensor:
        """Maps [G, K, N] to [G K, most_senses], a width that all batches share."""
        flat = ops.reshape(values, (-1, ops.shape(values)[2]))
        padded = ops.pad(flat, ((0, 0), (0, self.most_senses)))
        return ops.reshape(padded[:, : self.most_senses], (-1, self.most_senses))

    def get_config(self) -> dict[str, Any]:
        network = keras.saving.serialize_keras_object(self.network)
        return {**super().get_config(), "network": network, "most_senses": self.most_senses}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        network = keras.saving.deserialize_keras_object(config["network"])
        return cls(**{**config, "network": network})


@undisturbed()
def keras_model(folder: Folder, precision: str = "float32") -> HcanClassifier:
    """The trained model in a run folder. `compile` needs only an optimiser."""
    checked = PrecisionSettings(precision).precision
    system = HcanSystem.load(RunFolder(folder, writable=False), checked)
    most_senses = int(np.diff(system.inventory.word_starts).max())
    return HcanClassifier(system.model, most_senses, dtype="float32", name="hcan_classifier")


def dataset(
    folder: Folder, corpus: Corpus, batch_size: int = 32, shuffle: bool = False, seed: int = 0
) -> tf.data.Dataset:
    """A corpus as batches for `keras_model(folder)`. It is a name, a path or `Sentence`s.

    The batches hold, in order, every target that the run's inventory knows. With `shuffle`, which
    is for `fit`, they hold the labelled targets that have several senses, grouped as in the run's
    own training, and come in a new order in each epoch.
    """
    features, instances = _encoded(folder, corpus)
    return _batches(features, instances, batch_size, shuffle, seed)


def answers(model: HcanClassifier, folder: Folder, corpus: Corpus) -> Answers:
    """The sense key that `model` chooses for each target, by the target's id."""
    features, instances = _encoded(folder, corpus)
    probabilities = model.predict(_batches(features, instances), verbose=0)
    return instances.answers(probabilities.argmax(axis=1), features.inventory)


@undisturbed()
def save_run(model: HcanClassifier, folder: Folder, new_folder: Folder) -> None:
    """Writes a run folder like `folder`, from which `model` came, but with its present weights."""
    source = RunFolder(folder, writable=False)
    target = RunFolder(new_folder)
    for name in (MANIFEST, *CONTENTS):
        if target.has(name):
            raise WsdError(f"{target.path}: holds {name} already; use a new folder")
    weights = saved_arrays(model.network)
    assign_weights(HcanSystem.load(source, "float32").model, weights, "the model")  # a check

    for name in (VOCABULARY, INVENTORY):
        target.write(name, source.read(name))
    target.write_arrays(WEIGHTS, weights)
    target.write_json(RESULT, {"dev": {}, "tuned": True})
    manifest = source.manifest()
    # No training command gives these weights, so none may take the folder for its own.
    data = {**manifest["data"], "tuning": {"source": "Keras's fit", "fingerprint": "unknown"}}
    target.write_json(MANIFEST, {**manifest, "format_version": FORMAT_VERSION, "data": data})


def _encoded(folder: Folder, corpus: Corpus) -> tuple[Features, Instances]:
    run = RunFolder(folder, writable=False)
    features = Features(kind_of(run).stored_settings(run), TrainedWords.load(run))
    instances = encode(_sentences(corpus), features.vocabulary, features.inventory)
    if not instances.targets:
        raise WsdError(f"the corpus has no target that the inventory of {run.path} knows")
    return features, instances


def _sentences(corpus: Corpus) -> list[Sentence]:
    if isinstance(corpus, str | os.PathLike):
        return load.corpus(os.fspath(corpus)).value
    sentences = list(corpus)
    if not all(isinstance(sentence, Sentence) for sentence in sentences):
        raise WsdError("a corpus is a name, a path, or a list of wsd_tag.records.Sentence")
    return sentences


def _batches(
    features: Features,
    instances: Instances,
    batch_size: int = 32,
    shuffle: bool = False,
    seed: int = 0,
) -> tf.data.Dataset:
    if batch_size < 1:
        raise WsdError(f"batch_size={batch_size}: must be at least 1")
    corpus = LabelledCorpus(features, instances, seed)
    if shuffle and not len(corpus.trainable):
        raise WsdError("the corpus has no labelled target with more than one sense")
    plan = as_tensors(corpus.plan(0, batch_size) if shuffle else _in_order(instances, batch_size))
    # Shuffled batches may be padded, so that a backend which compiles them meets few shapes.
    share = Share(static=shuffle and keras.backend.backend() == "jax")

    def batch_of(number: Tensor, dropout_number: Tensor) -> HcanBatch:
        return corpus.batch(dropout_number, step_of(plan, number), share)

    numbers = tf.data.Dataset.range(len(plan.starts))
    if shuffle:
        numbers = numbers.shuffle(len(plan.starts), seed)
    dropout_numbers = tf.data.Dataset.random(seed, rerandomize_each_iteration=True)
    batches = mapped(tf.data.Dataset.zip(numbers, dropout_numbers), batch_of)
    return batches.prefetch(tf.data.AUTOTUNE)


def _in_order(instances: Instances, batch_size: int) -> Plan:
    """Each instance is a group of its own."""
    numbers = np.arange(len(instances.targets))
    steps = []
    for start in range(0, len(numbers), batch_size):
        members = numbers[start : start + batch_size]
        senses = sense_bucket(int(instances.sense_count[members].max()))
        steps.append(Step(members[:, None], senses, batch_size))
    return flat_plan(steps)
