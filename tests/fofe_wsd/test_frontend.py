"""The front end's labels and training batches."""

import numpy as np
import pytest
import tensorflow as tf

from common.corpora.task import TaskSettings, load_task
from common.resources import load
from common.training.batching import Share
from common.training.devices import Cluster
from fofe_wsd.frontend.job import FrontEndJob
from fofe_wsd.frontend.labels import Labeller
from fofe_wsd.frontend.settings import FrontEndSettings
from wsd_tag.arrays import pack_lines
from wsd_tag.frontend.features import Featurizer
from wsd_tag.frontend.lexicon import lexicon_arrays
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.records import Sentence, Target


def test_only_a_whole_words_own_entry_is_right_and_a_persons_name_has_no_sense():
    entries = [("take", "v"), ("take_place", "v"), ("place", "n"), ("person", "n"), ("group", "n")]
    inventory = Inventory.build("test", {entry: [("key", 0)] for entry in entries}, [Synset()])
    no_words = {"vocabulary": pack_lines([]), "shapes": pack_lines([])}
    labeller = Labeller(Featurizer(lexicon_arrays(inventory, []) | no_words), inventory)
    words = ("Ann", "takes_place", "place", "Acme")
    labels = {0: ("person", "n"), 1: ("take_place", "v"), 3: ("group", "n")}
    targets = tuple(Target("", position, *entry) for position, entry in labels.items())
    sentences = [Sentence("", words, (), targets)]

    counts = labeller.counts(sentences)
    assert counts.sum(axis=1).tolist() == [[0, 1], [1, 0], [0, 2], [0, 0], [0, 0]]
    gold = labeller.labelled(sentences, counts).batch["gold"]
    assert gold.tolist() == [
        [True, False, False],  # Ann
        [False, False, True],  # takes, whose second reading is take_place
        [False, False, False],  # place, inside that word
        [True, False, False],  # place, unlabelled
        [False, False, False],  # Acme
    ]


@pytest.fixture(scope="module")
def job():
    settings = FrontEndSettings(components=6, token_size=8, window_size=10, sentences_per_step=3)
    task = load_task(TaskSettings(train="sample"))
    cluster = Cluster(tf.distribute.get_strategy(), "float32")
    return FrontEndJob(settings, task, [], load.vectors("sample", 12).value, 0, cluster)


@pytest.mark.parametrize(("replicas", "static"), [(2, False), (4, False), (2, True)])
def test_the_shares_of_a_step_add_up_to_its_loss(job, replicas, static):
    """Four replicas are more than the step has sentences."""
    whole = job.model(job.batch_of(1), training=True)
    batches = [job.batch_of(1, Share(replica, replicas, static)) for replica in range(replicas)]
    parts = [job.model(batch, training=True) for batch in batches]
    assert float(parts[0]["count"]) < float(whole["count"])
    for name in ("loss", "count"):
        assert np.sum([part[name] for part in parts]) == pytest.approx(float(whole[name]), rel=1e-5)
    if static:
        assert {batch["options"].shape for batch in batches} == {(64, 64)}
