"""The input pipeline: any step's batch, from the seed alone."""

import functools

import numpy as np
import tensorflow as tf

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors
from common.nn.tensors import Tensor
from common.training.batching import Share, epoch_generator, mapped
from hcan.paper.batches import add_dropout_keys, as_tensors, gold_marks, make_batch
from hcan.paper.features import Features
from hcan.paper.grouping import NO_INSTANCE, Plan, Step, flat_plan, plan_steps
from hcan.paper.inputs import HcanBatch
from hcan.paper.settings import HcanSettings
from hcan.paper.trained_words import TrainedWords
from wsd_tag.instances import Instances

_PLAN_SPEC = Plan(
    members=tf.TensorSpec([None], tf.int32),
    starts=tf.TensorSpec([None], tf.int32),
    shapes=tf.TensorSpec([None, 2], tf.int32),
    senses=tf.TensorSpec([None], tf.int32),
    capacities=tf.TensorSpec([None], tf.int32),
)


class LabelledCorpus:
    """Makes batches of a corpus's instances that have gold senses and dropout keys."""

    def __init__(self, features: Features, instances: Instances, seed: int) -> None:
        self.features = features
        self.instances = instances
        self.seed = seed
        gold = instances.gold(features.inventory)
        # An entry with one sense has no loss, and so no gradient.
        self.trainable = np.flatnonzero((instances.sense_count > 1) & gold.any(axis=1))
        self._tables = as_tensors(features.tables(instances))
        self._gold = as_tensors(gold)

    def plan(self, epoch: int, batch_size: int) -> Plan:
        settings = self.features.settings
        steps = plan_steps(
            self.instances,
            self.trainable,
            batch_size,
            min(settings.instances_per_lemma, batch_size),
            epoch_generator(self.seed, epoch),
            settings.sense_buckets,
            settings.lemma_cap,
        )
        return flat_plan(steps)

    def batch(self, number: Tensor, step: Step, share: Share) -> HcanBatch:
        """One replica's groups of `step`. Its `number` chooses the dropout keys.

        With `share.static`, a short step is padded to the size of a full one.
        """
        group_count = tf.shape(step.members)[0]
        slots = share.slots(step.capacity if share.static else group_count)
        groups = tf.minimum(slots, group_count - 1)
        is_group = slots < group_count
        members = tf.where(is_group[:, None], tf.gather(step.members, groups), NO_INSTANCE)

        batch = make_batch(self._tables, members, step.senses, self.features.settings.context_words)
        batch["gold"] = gold_marks(self._gold, members, step.senses)
        add_dropout_keys(batch, self.seed, number, groups, group_count)
        return batch


def step_of(plan: Plan, number: Tensor) -> Step:
    """Undoes `flat_plan` for one step."""
    shape = plan.shapes[number]
    start = plan.starts[number]
    members = plan.members[start : start + shape[0] * shape[1]]
    return Step(tf.reshape(members, shape), plan.senses[number], plan.capacities[number])


class TrainingBatches:
    def __init__(
        self,
        settings: HcanSettings,
        task: Task,
        vectors: WordVectors,
        seed: int,
        earlier: TrainedWords | None = None,
    ) -> None:
        words, self.instances = TrainedWords.of_task(
            task, vectors, settings.vocabulary_size, settings.center_vectors, earlier
        )
        self.features = Features(settings, words)
        self.corpus = LabelledCorpus(self.features, self.instances, seed)
        # The replicas of one process share an epoch's plan.
        self._plan = functools.lru_cache(1)(
            functools.partial(self.corpus.plan, batch_size=settings.batch_size)
        )
        self.steps_per_epoch = len(self._plan(0).starts)

    def dataset(self, numbers: tf.data.Dataset, share: Share) -> tf.data.Dataset:
        """Maps the numbers of steps to their batches."""
        return mapped(self._with_steps(numbers), functools.partial(self._batch, share))

    def _batch(self, share: Share, number: Tensor, step: Step) -> HcanBatch:
        return self.corpus.batch(number, step, share)

    def _with_steps(self, numbers: tf.data.Dataset) -> tf.data.Dataset:
        """Pairs each number with its `Step`. Python runs once an epoch, to make the plan."""

        def plan_of(epoch: Tensor) -> Plan:
            dtypes = [spec.dtype for spec in _PLAN_SPEC]
            arrays = tf.numpy_function(
                lambda epoch: tuple(self._plan(int(epoch))), [epoch], dtypes, stateful=False
            )
            shapes = [spec.shape for spec in _PLAN_SPEC]
            return Plan(*map(tf.ensure_shape, arrays, shapes, strict=True))

        @tf.autograph.experimental.do_not_convert
        def advance(
            held: tuple[Tensor, Plan], number: Tensor
        ) -> tuple[tuple[Tensor, Plan], tuple[Tensor, Step]]:
            held_epoch, held_plan = held
            epoch = number // self.steps_per_epoch
            plan = tf.cond(epoch == held_epoch, lambda: held_plan, lambda: plan_of(epoch))
            return (epoch, plan), (number, step_of(plan, number % self.steps_per_epoch))

        no_epoch = tf.constant(-1, tf.int64)
        placeholder = flat_plan([Step(np.zeros((1, 1), np.int32), senses=1, capacity=1)])
        return numbers.scan((no_epoch, placeholder), advance)
