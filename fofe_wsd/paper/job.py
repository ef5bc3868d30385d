"""Pre-training the pseudo language model: what the shared loop needs."""

import keras
import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors, known_words
from common.text.stream import TokenStream
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.folder import VOCABULARY
from common.training.job import Job
from common.training.step import traced
from fofe_wsd.paper.batches import TextBatches, frequent_words
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.model import PseudoLanguageModel
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from fofe_wsd.paper.system import FofeSystem
from wsd_tag.arrays import Arrays, pack_lines
from wsd_tag.instances import encode
from wsd_tag.records import targets_of
from wsd_tag.vocabulary import Vocabulary

_FREQUENT_VECTORS = 100_000
_OUTPUT_SCALE = 0.1  # of pretrained vectors, as the starting output layer


class FofeJob(Job):
    """`task` and `classifier` serve only to measure development F1."""

    def __init__(
        self,
        settings: FofeSettings,
        classifier: ClassifierSettings,
        stream: TokenStream,
        task: Task,
        vectors: WordVectors | None,
        seed: int,
        cluster: Cluster,
    ) -> None:
        self.task, self.classifier, self.cluster = task, classifier, cluster
        vocabulary = Vocabulary(frequent_words(stream, settings.vocabulary_size))
        words, table = len(vocabulary), None
        if vectors:
            if settings.freeze_embeddings:  # then a word needs no training to be of use as input
                more = known_words(vectors, _FREQUENT_VECTORS, task.train, task.inventory)
                vocabulary = Vocabulary([*vocabulary.words, *more])
            table = vectors.table(vocabulary.words)
        self._frozen = (
            {"vectors": table} if table is not None and settings.freeze_embeddings else {}
        )
        self.batches = TextBatches(stream, vocabulary, words, settings, seed)
        self.batch_size, self.steps_per_epoch = settings.batch_size, self.batches.steps_per_epoch

        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.embedder = Embedder(settings, vocabulary, table, cluster.policy)
            self.model = PseudoLanguageModel(self.embedder.encoder, words, dtype=cluster.policy)
            self.model.build(None)
            self.model.word_biases.table.assign(self.batches.log_prior[:, None])
            if table is not None and settings.projection:
                self.model.word_vectors.table.assign(
                    table[:words].astype(np.float32) * _OUTPUT_SCALE
                )
        self._held_out = [*map(self.embedder.encoder.inputs, self.batches.held_out())]
        self._loss = traced(lambda batch: self.model(batch), self._held_out[0])

    @property
    def kept_model(self) -> keras.Model:
        return self.embedder.encoder

    def fixed_files(self) -> dict[str, Arrays]:
        return {VOCABULARY: {"words": pack_lines(self.embedder.vocabulary.words), **self._frozen}}

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self.batch(step, share.replica), steps)

    def batch(self, step: int, replica: int) -> Arrays:
        batch = self.batches.training(step, replica, self.cluster.replicas)
        return self.embedder.encoder.inputs(batch, static=self.cluster.xla)

    def evaluate(self) -> dict[str, float]:
        outputs = [self._loss(batch) for batch in self._held_out]
        loss, count = (sum(float(output[name]) for output in outputs) for name in ("loss", "count"))
        task = self.task
        sentences = task.train
        if not (self.classifier.center or self.classifier.discriminant):
            # Then other words' instances change nothing.
            asked = {target.lemma for target in targets_of(task.all_dev)}
            sentences = [
                s._replace(targets=tuple(t for t in s.targets if t.lemma in asked))
                for s in sentences
            ]
        train = encode(sentences, self.embedder.vocabulary, task.inventory)
        system = FofeSystem.fit(self.embedder, task.inventory, train, self.classifier)
        return {**task.dev_scores(system.predict(task.all_dev)), "loss": loss / count}
