"""Pre-training the pseudo language model: what the shared loop needs."""

import functools
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, known_words
from common.nn.tensors import Tensor
from common.text.stream import TokenStream
from common.training.batching import Share, mapped
from common.training.devices import Cluster
from common.training.folder import VOCABULARY, RunFolder
from common.training.job import Job
from common.training.weights import copy_weights
from fofe_wsd.paper.backend import compiled, needs_static
from fofe_wsd.paper.batches import TextBatches, frequent_words
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.model import PseudoLanguageModel
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from fofe_wsd.paper.system import FofeSystem
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.instances import encode
from wsd_tag.records import Sentence, targets_of
from wsd_tag.vocabulary import Vocabulary

_FREQUENT_VECTORS = 100_000
_OUTPUT_SCALE = 0.1  # of pretrained vectors, as the starting output layer


class FofeJob(Job):
    """`task` and `classifier` serve only to measure development F1.

    The encoder starts as that of the run `source`, if there is one. No run keeps its head.
    """

    def __init__(
        self,
        settings: FofeSettings,
        classifier: ClassifierSettings,
        stream: TokenStream,
        task: Task,
        vectors: WordVectors | None,
        seed: int,
        cluster: Cluster,
        source: RunFolder | None = None,
    ) -> None:
        self.settings = settings
        self.task = task
        self.classifier = classifier

        vocabulary = Vocabulary(frequent_words(stream, settings.vocabulary_size))
        predicted_words = len(vocabulary)
        if vectors and settings.freeze_embeddings:
            # Then a word needs no training to be of use as input.
            more = known_words(vectors, _FREQUENT_VECTORS, task.train, task.inventory)
            vocabulary = Vocabulary([*vocabulary.words, *more])
        trained = Embedder.load(source, "float32") if source else None
        if trained:
            vocabulary = Vocabulary([*vocabulary.words, *trained.vocabulary.words])
        table = vectors.table(vocabulary.words) if vectors else None
        self._frozen_table = table if settings.freeze_embeddings else None

        self.batches = TextBatches(stream, vocabulary, predicted_words, settings, seed)
        self.batch_size = settings.batch_size
        self.steps_per_epoch = self.batches.steps_per_epoch

        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.embedder = Embedder(settings, vocabulary, table, cluster.policy)
            self.model = self._starting_model(table, cluster.policy)
        if trained:
            encoder = self.embedder.encoder
            old_ids = trained.vocabulary.ids(vocabulary.words, unknown=-1)
            copy_weights(trained.encoder, encoder, [(encoder.embedding, np.array(old_ids))])

    def _starting_model(self, table: np.ndarray | None, policy: str) -> PseudoLanguageModel:
        """Its head starts from the words' frequencies, and from their vectors where those fit."""
        words = self.batches.words
        model = PseudoLanguageModel(self.embedder.encoder, words, dtype=policy)
        model.build(None)
        model.word_biases.table.assign(self.batches.sampler.log_prior[:, None])
        if table is not None and self.settings.projection:
            model.word_vectors.table.assign(table[:words].astype(np.float32) * _OUTPUT_SCALE)
        return model

    @property
    def kept_model(self) -> keras.Model:
        return self.embedder.encoder

    def fixed_files(self) -> dict[str, Arrays]:
        arrays = {"words": pack_lines(self.embedder.vocabulary.words)}
        if self._frozen_table is not None:
            arrays["vectors"] = self._frozen_table
        return {VOCABULARY: arrays}

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return self._for_encoder(self.batches.training(steps, share), share.static)

    def _for_encoder(self, batches: tf.data.Dataset, static: bool) -> tf.data.Dataset:
        inputs = self.embedder.encoder.inputs
        return mapped(batches, lambda batch: inputs(batch, self.settings.window, static))

    def evaluate(self) -> dict[str, float]:
        inventory = self.task.inventory
        train = encode(self._classifier_examples(), self.embedder.vocabulary, inventory)
        system = FofeSystem.fit(self.embedder, inventory, train, self.classifier)
        scores = self.task.dev_scores(system.predict(self.task.all_dev))
        return scores | {"loss": self._held_out_loss()}

    def _classifier_examples(self) -> list[Sentence]:
        """The training corpus, without the targets that can't change a development answer."""
        if self.classifier.center or self.classifier.discriminant:  # these learn from every word
            return self.task.train
        asked = {target.lemma for target in targets_of(self.task.all_dev)}
        sentences = []
        for sentence in self.task.train:
            targets = tuple(target for target in sentence.targets if target.lemma in asked)
            sentences.append(sentence._replace(targets=targets))
        return sentences

    def _held_out_loss(self) -> float:
        outputs = [self._compiled_model(batch) for batch in self._held_out]
        loss = sum(float(output["loss"]) for output in outputs)
        count = sum(float(output["count"]) for output in outputs)
        return loss / count

    @functools.cached_property
    def _held_out(self) -> list[Arrays]:
        batches = self._for_encoder(self.batches.held_out(), needs_static())
        return list(batches.as_numpy_iterator())

    @functools.cached_property
    def _compiled_model(self) -> Callable[[Arrays], dict[str, Tensor]]:
        return compiled(lambda batch: self.model(batch), self._held_out[0])
