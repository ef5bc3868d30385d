"""GAS and the multi-task Bi-LSTM against plain loops over their equations."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, log_softmax, softmax

from common.corpora.task import TaskSettings, load_task
from common.lexicon.relatives import HYPERNYMS, HYPONYMS, nearest_relatives
from common.lexicon.tags import UNIVERSAL_TAGS, universal_tag
from common.resources import load
from common.training.devices import Cluster
from common.training.weights import saved_arrays
from hcan.gas.kind import GasSettings
from hcan.gas.model import Gas
from hcan.multitask.job import MultitaskJob
from hcan.multitask.kind import MultitaskSettings
from hcan.paper.job import HcanJob
from tests.named_weights import shaken
from wsd_tag.inventory import Inventory
from wsd_tag.tokens import tokenize
from wsd_tag.vocabulary import pieces_of

VECTORS = load.vectors("sample", 12).value
CLUSTER = Cluster(tf.distribute.get_strategy(), "float32")


@pytest.fixture(scope="module")
def task():
    """The sample, with its synsets in a binary tree, and in three lexicographer files."""
    task = load_task(TaskSettings(train="sample", held_out=0))
    old = task.inventory
    synsets = list(old.synsets())
    for number, synset in enumerate(synsets):
        up = [("@", (number - 1) // 2)] if number else []
        down = [("~", child) for child in (2 * number + 1, 2 * number + 2) if child < len(synsets)]
        synsets[number] = synset._replace(relations=(*up, *down), lexicographer_file=number % 3)
    entries = {
        word: [(old.keys[sense], old.synset_number(sense)) for sense in old.senses(*word)]
        for word in map(old.word, range(old.entry_count))
    }
    return dataclasses.replace(task, inventory=Inventory.build("a tree", entries, synsets))


def weights_of(job):
    shaken(job)
    return {path.removeprefix("model/"): own for path, own in saved_arrays(job.model).items()}


def states(inputs, w, name):
    h = c = np.zeros(len(w[f"{name}_recurrent"]))
    found = []
    for x in inputs:
        gates = x @ w[f"{name}_kernel"] + h @ w[f"{name}_recurrent"] + w[f"{name}_bias"]
        i, f, g, o = np.split(gates, 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        found.append(h)
    return found


def last_state(inputs, w, name):
    return states(inputs, w, name)[-1] if len(inputs) else np.zeros(len(w[f"{name}_recurrent"]))


def tokens_of(words):
    return [token for word in words for token in pieces_of(word)]


def test_relatives_come_breadth_first(task):
    assert nearest_relatives(task.inventory, 0, HYPONYMS, 5) == [1, 2, 3, 4, 5]
    assert nearest_relatives(task.inventory, 9, HYPERNYMS, 5) == [4, 1, 0]


def gas_scores(job, w, sentence, target):
    settings, inventory, words = job.settings, job.task.inventory, job.system.features.words

    def vectors(tokens):
        return words.vectors[words.vocabulary.ids(tokens)].astype(float)

    def gloss(synset):
        x = vectors(tokenize(inventory.synset(synset).definition)[: settings.gloss_words])
        ends = last_state(x, w, "gloss_lstm/forward"), last_state(x[::-1], w, "gloss_lstm/backward")
        return np.concatenate(ends)

    def fused(synset, symbols, name):
        outwards = [synset, *nearest_relatives(inventory, synset, symbols, settings.relatives)]
        return last_state([gloss(own) for own in reversed(outwards)], w, f"{name}/forward")

    before = vectors(tokens_of(sentence.words[: target.position])[-settings.context_words :])
    after = vectors(tokens_of(sentence.words[target.position + 1 :])[: settings.context_words])
    c = np.r_[last_state(before, w, "lstm/forward"), last_state(after[::-1], w, "lstm/backward")]
    senses = inventory.senses(target.lemma, target.pos)
    synsets = [inventory.synset_number(sense) for sense in senses]
    g = np.array([gloss(synset) for synset in synsets])
    if settings.relatives:
        g = np.array(
            [np.r_[fused(s, HYPERNYMS, "downward"), fused(s, HYPONYMS, "upward")] for s in synsets]
        )
    m = c
    for _ in range(settings.passes - 1):
        u = softmax(g @ m) @ g
        if settings.update == "linear":
            m = m @ w["update/kernel"] + u
        else:
            m = np.maximum(np.r_[m, u, c] @ w["update/kernel"] + w["update/bias"], 0)
    entry = words.entry_indices[inventory.word_number(target.lemma, target.pos)]
    own = w["output/projections/table"][words.sense_indices[list(senses)]]
    share = expit(w["output/mixtures/table"][entry])
    return share * (g @ m) + (1 - share) * (own[:, :-1] @ c + own[:, -1])


@pytest.mark.parametrize(("update", "relatives"), [("linear", 0), ("concatenation", 2)])
def test_gas_follows_its_equations(task, update, relatives):
    sizes = {"embedding_size": 12, "lstm_size": 5, "context_words": 7, "gloss_words": 6}
    settings = GasSettings(update=update, relatives=relatives, **sizes)
    job = HcanJob(settings, task, VECTORS, 0, CLUSTER, Gas)
    w = weights_of(job)
    pairs = [(sentence, target) for sentence in task.test for target in sentence.targets]
    batches = job.system.scores(job.system.encode(task.test))
    scored = [pair for batch in batches for pair in zip(*batch, strict=True)]
    assert len(scored) >= 8
    for instance, scores in scored:
        expected = gas_scores(job, w, *pairs[instance])
        np.testing.assert_allclose(scores[: len(expected)], expected, atol=1e-4)


def multitask_loss(job, w, sentence):
    settings, inventory, words = job.settings, job.task.inventory, job.system.words
    h = words.vectors[words.vocabulary.ids(tokens_of(sentence.words))].astype(float)
    for name in ("lstm", "lstm#2"):
        backward = states(h[::-1], w, f"{name}/backward")[::-1]
        h = np.hstack([states(h, w, f"{name}/forward"), backward])
    mean = softmax(np.tanh(h) @ w["query"][:, 0]) @ h
    features = np.array([np.r_[own, mean] for own in h])

    def surprise(task, place, label):
        return -log_softmax(features[place] @ w[f"{task}/kernel"] + w[f"{task}/bias"])[label]

    tagged = zip(sentence.words, sentence.tags, strict=True)
    tags = [universal_tag(tag) for word, tag in tagged for _ in pieces_of(word)]
    loss = sum(surprise("pos", at, UNIVERSAL_TAGS.index(tag)) for at, tag in enumerate(tags))
    for target in sentence.targets:
        place = len(tokens_of(sentence.words[: target.position]))
        golds = [inventory.find(target.lemma, target.pos, key) for key in target.senses]
        file = inventory.synset(inventory.synset_number(min(golds))).lexicographer_file
        loss += surprise("lex", place, file)
        rivals = words.sense_indices[list(inventory.senses(target.lemma, target.pos))]
        if len(rivals) > 1:
            scores = np.exp(w["senses/table"] @ np.r_[features[place], 1])
            total = scores[rivals if settings.softmax == "word" else slice(1, None)].sum()
            loss -= np.log(scores[words.sense_indices[golds]].sum() / total)
    return loss


@pytest.mark.parametrize("over", ["all", "word"])
def test_the_multitask_loss_follows_its_equations(task, over):
    train = [
        own._replace(tags=("NN", "VB", "DT", *["IN"] * 30)[: len(own.words)]) for own in task.train
    ]
    sizes = {"embedding_size": 12, "lstm_size": 5, "batch_size": 64, "row_length": 16}
    settings = MultitaskSettings(tasks=("lex", "pos"), softmax=over, **sizes)
    job = MultitaskJob(settings, dataclasses.replace(task, train=train), VECTORS, 0, CLUSTER)
    w = weights_of(job)
    assert job.steps_per_epoch == 1  # so the batch has every sentence, and then padding
    outputs = job.model(job.batch_of(0), training=True)
    expected = sum(multitask_loss(job, w, sentence) for sentence in train)
    assert float(outputs["loss"]) == pytest.approx(expected, rel=1e-4)
