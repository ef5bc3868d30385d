"""The input pipeline against a plain loop over its plan."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from common.training.batching import Share, epoch_generator
from experiments.benchmarks.hcan.workload import hcan_inputs
from experiments.benchmarks.workloads import Workload
from hcan.paper.grouping import plan_steps
from hcan.paper.pipeline import TrainingBatches
from wsd_tag.tokens import tokenize

SEED = 3


@pytest.fixture(scope="module")
def batches():
    settings, task, vectors = hcan_inputs(Workload(sample=True))
    # Some targets of two tokens.
    train = [
        sentence._replace(words=tuple(f"{word}_up" for word in sentence.words))
        if number % 3 == 0
        else sentence
        for number, sentence in enumerate(task.train)
    ]
    return TrainingBatches(settings, dataclasses.replace(task, train=train), vectors, SEED)


def taken(batches, steps, share):
    numbers = tf.data.Dataset.from_tensor_slices(np.array(steps, np.int64))
    return list(batches.dataset(numbers, share).as_numpy_iterator())


def plain_batch(batches, number):
    features, instances = batches.features, batches.instances
    settings, inventory = features.settings, features.inventory
    epoch, place = divmod(number, batches.steps_per_epoch)
    step = plan_steps(
        instances,
        np.flatnonzero(instances.sense_count > 1),
        settings.batch_size,
        settings.instances_per_lemma,
        epoch_generator(SEED, epoch),
    )[place]
    groups, contexts = step.members.shape
    reach = settings.context_words
    batch = {
        "context_tokens": np.zeros((groups, contexts, 2 * reach + 1)),
        "distances": np.zeros((groups, contexts, 2 * reach + 1)),
        "gloss_tokens": np.zeros((groups, step.senses, settings.gloss_words)),
        "sense_indices": np.zeros((groups, step.senses)),
        "entry_indices": np.zeros(groups),
        "gold": np.zeros((groups, contexts, step.senses)),
    }
    for (group, context), instance in np.ndenumerate(step.members):
        if instance < 0:
            continue
        first, last = instances.first[instance], instances.last[instance]
        sentence = range(instances.start[instance], instances.end[instance])
        near = [position for position in sentence if first - reach <= position <= last + reach]
        for slot, position in enumerate(near[: 2 * reach + 1]):
            batch["context_tokens"][group, context, slot] = instances.tokens[position]
            batch["distances"][group, context, slot] = position - np.clip(position, first, last)
        target = instances.targets[instance]
        batch["entry_indices"][group] = features.words.entry_indices[instances.word[instance]]
        for rank, sense in enumerate(inventory.senses(target.lemma, target.pos)):
            gloss = tokenize(inventory.definition(sense))[: settings.gloss_words]
            batch["gloss_tokens"][group, rank, : len(gloss)] = features.vocabulary.ids(gloss)
            batch["sense_indices"][group, rank] = features.words.sense_indices[sense]
            batch["gold"][group, context, rank] = inventory.keys[sense] in target.senses
    return batch


def test_batches_from_the_middle_of_one_epoch_into_the_next_equal_a_plain_loop(batches):
    assert (batches.instances.last > batches.instances.first).any()
    steps = range(2, 2 * batches.steps_per_epoch + 1)
    for number, batch in zip(steps, taken(batches, steps, Share()), strict=True):
        for name, expected in plain_batch(batches, number).items():
            np.testing.assert_array_equal(batch[name], expected, err_msg=name)


@pytest.mark.parametrize("static", [False, True])
def test_replicas_together_see_what_one_device_does(batches, static):
    steps = range(batches.steps_per_epoch)
    shares = [taken(batches, steps, Share(replica, 2, static)) for replica in range(2)]
    for whole, *halves in zip(taken(batches, steps, Share()), *shares, strict=True):
        groups = len(whole["gold"])
        for name in whole:
            joined = np.concatenate([half[name] for half in halves])
            np.testing.assert_array_equal(joined[:groups], whole[name], err_msg=name)
            if name in ("context_tokens", "gloss_tokens", "gold"):
                assert not joined[groups:].any()


def test_dropout_keys_follow_the_step_alone(batches):
    later, first, again = taken(batches, [batches.steps_per_epoch, 0, 0], Share())
    assert np.array_equal(first["context_dropout"], again["context_dropout"])
    assert not np.array_equal(first["context_dropout"][0, 0], later["context_dropout"][0, 0])


def test_python_runs_once_an_epoch(batches, monkeypatch):
    epochs = []
    plan = batches._plan
    monkeypatch.setattr(batches, "_plan", lambda epoch: epochs.append(epoch) or plan(epoch))
    taken(batches, range(1, 3 * batches.steps_per_epoch), Share())
    assert epochs == [0, 1, 2]
