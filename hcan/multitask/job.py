"""Training the multi-task Bi-LSTM: what the shared loop needs."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.glosses.batches import RowSchedule
from common.lexicon.tags import UNIVERSAL_TAGS, universal_tag
from common.lexicon.vectors import WordVectors
from common.training.batching import Share, numpy_batches
from common.training.devices import Cluster
from common.training.job import Job
from common.training.numpy_steps import keys_of_step, padded, zero_padded
from hcan.multitask.kind import MultitaskSettings
from hcan.multitask.rows import RowBatch, Rows
from hcan.multitask.system import MultitaskSystem
from hcan.paper.trained_words import TrainedWords
from wsd_tag.arrays import Arrays
from wsd_tag.indexing import ceil_div
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import pieces_of

_NO_TAG = -1


class MultitaskJob(Job):
    def __init__(
        self,
        settings: MultitaskSettings,
        task: Task,
        vectors: WordVectors,
        seed: int,
        cluster: Cluster,
    ) -> None:
        self.settings = settings
        self.task = task
        self.seed = seed
        inventory = task.inventory
        words, instances = TrainedWords.of_task(
            task, vectors, settings.vocabulary_size, settings.center_vectors
        )
        self.rows = Rows(instances, words, settings.row_length)
        self.gold = instances.gold(inventory)
        senses, sense_of_instance = np.unique(
            instances.first_sense + self.gold.argmax(axis=1), return_inverse=True
        )
        synsets = [inventory.synset(inventory.synset_number(sense)) for sense in senses.tolist()]
        files = np.array([synset.lexicographer_file for synset in synsets], np.int32)
        self.files = files[sense_of_instance]
        self.gold[instances.sense_count == 1] = False  # as the table of senses lacks these
        self.tags = _tags_of_tokens(task.train)

        self.schedule = RowSchedule(seed, len(self.rows), settings.batch_size, full_steps=False)
        self.steps_per_epoch = self.schedule.steps_per_epoch
        self.batch_size = ceil_div(len(self.gold), self.steps_per_epoch)
        keras.utils.set_random_seed(seed)
        with cluster.strategy.scope():
            self.system = MultitaskSystem(settings, words, cluster.policy)
        self.model = self.system.model

    def fixed_files(self) -> dict[str, Arrays]:
        return self.system.words.fixed_files()

    def dataset(self, steps: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        return numpy_batches(lambda step: self._batch(step, share), steps)

    def _batch(self, step: int, share: Share) -> RowBatch:
        own = self.schedule.rows(step, share)
        length = self.settings.row_length
        members, batch = self.rows.batch(own.rows, self.gold.shape[1] if share.static else 0)
        is_real = own.is_real[batch["places"] // length]
        tags = self.rows.of_tokens(self.tags, own.rows, _NO_TAG)
        keys = keys_of_step(self.seed, step, (self.settings.batch_size, length))
        return RowBatch(
            tokens=batch["tokens"],
            places=padded(batch["places"], share),
            sense_indices=padded(batch["sense_indices"], share),
            is_sense=padded(batch["is_sense"], share),
            gold=padded(self.gold[members, : batch["is_sense"].shape[1]], share),
            weights=zero_padded(is_real.astype(np.float32), share),
            files=padded(self.files[members], share),
            tags=np.where(own.is_real[:, None], tags, _NO_TAG),
            dropout=keys[own.places],
        )

    def evaluate(self) -> dict[str, float]:
        inventory = self.task.inventory
        ranking = self.system.rank(self.task.all_dev)
        instances, probabilities = ranking
        gold = instances.gold(inventory)[:, : probabilities.shape[1]]
        is_counted = gold.any(axis=1) & (self.system.words.entry_indices[instances.word] > 0)
        right = np.sum(probabilities * gold, axis=1)[is_counted]
        loss = -np.log(right + 1e-9).sum() / max(len(right), 1)
        return {**self.task.dev_scores(ranking.answers(inventory)), "loss": float(loss)}


def _tags_of_tokens(sentences: Sequence[Sentence]) -> np.ndarray:
    """For each token that `encode` makes, its word's place among `UNIVERSAL_TAGS`."""
    labelled = [sentence for sentence in sentences if sentence.targets]
    pairs = [pair for own in labelled for pair in zip(own.words, own.tags, strict=True)]
    tags_of = {pair: _tags_of_word(*pair) for pair in set(pairs)}
    return np.array([tag for pair in pairs for tag in tags_of[pair]], np.int32)


def _tags_of_word(word: str, tag: str) -> list[int]:
    """SemCor gives its punctuation no tag, and other corpora may have none at all."""
    is_untagged = not tag and any(map(str.isalnum, word))
    place = _NO_TAG if is_untagged else UNIVERSAL_TAGS.index(universal_tag(tag))
    return [place] * len(pieces_of(word))
