"""The model against a plain loop over the paper's equations, one gloss at a time."""

import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from common.corpora.task import TaskSettings, load_task
from common.resources import load
from common.training.batching import Share
from common.training.devices import Cluster
from hcan.coattention import CoAttention
from hcan.paper.grouping import plan_steps
from hcan.paper.job import HcanJob
from hcan.paper.settings import ABLATIONS, HcanSettings
from tests.named_weights import weights_of
from wsd_tag.tokens import tokenize

PRINTED = HcanSettings(
    embedding_size=12, lstm_size=5, context_words=3, gloss_words=9, dropout=0, unseen_words="gloss"
)
DEPARTED = dataclasses.replace(
    PRINTED,
    pooling="mean",
    distance_bias=True,
    rank_bias=0.7,
    near_words_attend=True,
    center_vectors=True,
    prediction_rank_bias=0.4,
    word_scale=3,
    label_smoothing=0.1,
    instances_per_lemma=4,
    sense_buckets=True,
)


def make_job(settings):
    task = load_task(TaskSettings(train="sample", held_out=0))
    cluster = Cluster(tf.distribute.get_strategy(), "float32")
    job = HcanJob(settings, task, load.vectors("sample", 12).value, 0, cluster)
    rng = np.random.default_rng(0)
    for variable in job.model.trainable_variables:
        variable.assign(rng.normal(0, 0.4, variable.shape))
    return job


def lstm(inputs, w):
    def run(xs, name):
        h = c = np.zeros(len(w[f"lstm.{name}_recurrent"]))
        for x in xs:
            z = (
                x @ w[f"lstm.{name}_kernel"]
                + h @ w[f"lstm.{name}_recurrent"]
                + w[f"lstm.{name}_bias"]
            )
            i, f, g, o = np.split(z, 4)
            c = expit(f) * c + expit(i) * np.tanh(g)
            h = expit(o) * np.tanh(c)
            yield h

    return np.hstack([list(run(inputs, "forward")), list(run(inputs[::-1], "backward"))[::-1]])


def coattention(context, gloss, distances, level, settings, w):
    """`context` is d × n and `gloss` d × m, as in the paper."""
    n, m, mean = context.shape[1], gloss.shape[1], settings.pooling == "mean"
    bias = np.zeros(n)
    if settings.distance_bias:
        bias = w[f"{level}_attention.distance_bias"][distances + settings.context_words]
    flat_c, flat_g = softmax(bias) * (1 if mean else n), np.ones(m) / (m if mean else 1)
    if settings.ablation in ("no_attention", f"no_{level}_attention"):
        return context @ flat_c, gloss @ flat_g
    a = context.T @ w[f"{level}_attention.similarity"] @ gloss + bias[:, None]  # 2
    a_c = np.stack([softmax(a[:, j]) for j in range(m)], axis=1)  # 3
    a_g = np.stack([softmax(a[i, :]) for i in range(n)], axis=1)  # 6
    if settings.ablation == "no_gloss2context":
        a_c = np.tile(flat_c[:, None], m)
    if settings.ablation == "no_context2gloss":
        a_g = np.tile(flat_g[:, None], n)
    pool = np.mean if mean else np.sum
    if settings.near_words_attend:
        a_g = a_g * softmax(bias) * n
    return pool(context @ a_c, axis=1), pool(gloss @ a_g, axis=1)  # 4, 5, 7, 8


def plain_scores(job, sentence, training=False):
    settings, w, inventory = job.settings, weights_of(job.model), job.task.inventory
    [target] = sentence.targets
    reach = settings.context_words

    def embed(tokens):
        return w["embedding.table"][job.system.features.vocabulary.ids(tokens)].astype(float)

    before = tokenize(" ".join(sentence.words[: target.position]))[-reach:]
    after = tokenize(" ".join(sentence.words[target.position + 1 :]))[:reach]
    words = embed([*before, sentence.words[target.position].lower(), *after])
    distances = np.arange(len(words)) - len(before)
    senses = inventory.senses(target.lemma, target.pos)
    glosses = [embed(tokenize(inventory.definition(s))[: settings.gloss_words]) for s in senses]

    beta, c_hat = {}, {}
    for level in settings.levels:
        if settings.model == "bilstm":
            beta[level], c_hat[level] = 0, lstm(words, w)[len(before)]
            break
        encode = (lambda x: x) if level == "word" else (lambda x: lstm(x, w))
        pairs = [
            coattention(encode(words).T, encode(g).T, distances, level, settings, w)
            for g in glosses
        ]
        beta[level] = np.array([c @ g for c, g in pairs])  # 10, 13
        beta[level] *= settings.word_scale if level == "word" else 1
        c_hat[level] = np.mean([c for c, _ in pairs], axis=0)  # 11, 14
    mu, context = beta[level], c_hat[level]
    if settings.model == "hcan":
        alpha = expit(w["hcan.balance"])
        mu = alpha * beta["word"] + (1 - alpha) * beta["sentence"]  # 19
        context = np.tanh(c_hat["word"] @ w["transfer.kernel"] + w["transfer.bias"]) + context  # 20
    row = job.system.features.words.entry_indices[inventory.word_number(target.lemma, target.pos)]
    own = w["projections.table"][job.system.features.words.sense_indices[list(senses)]]
    nu = own[:, :-1] @ context + own[:, -1] if row else 0  # 22
    weight = expit(w["mixtures.table"][row]) if row else 0.5
    prior = -(settings.rank_bias + settings.prediction_rank_bias * (not training)) * np.log(
        np.arange(1, len(senses) + 1)
    )
    return weight * mu + (1 - weight) * nu + prior


def scores_by_id(system, sentences):
    instances = system.encode(sentences)
    return {
        instances.targets[i].id: row[: instances.sense_count[i]]
        for members, scores in system.scores(instances)
        for i, row in zip(members, scores, strict=True)
    }


VARIANTS = [
    *({"ablation": ablation} for ablation in ABLATIONS),
    {"model": "can_w"},
    {"model": "can_s"},
    {"model": "bilstm"},
]


@pytest.mark.parametrize("base", [PRINTED, DEPARTED], ids=["printed", "departed"])
@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_prediction_follows_the_equations(base, variant):
    job = make_job(dataclasses.replace(base, **variant))
    actual = scores_by_id(job.system, job.task.test)
    assert "plant.n.test0" in actual  # a word unseen in training
    for sentence in job.task.test:
        if sentence.targets[0].id in actual:
            expected = plain_scores(job, sentence)
            np.testing.assert_allclose(
                actual[sentence.targets[0].id], expected, rtol=1e-3, atol=1e-3
            )


@pytest.mark.parametrize(
    ("settings", "static"),
    [
        (PRINTED, False),
        (DEPARTED, False),
        (DEPARTED, True),
        (dataclasses.replace(DEPARTED, model="bilstm"), False),
    ],
)
def test_an_epochs_loss_is_equation_23(settings, static):
    job = make_job(settings)
    epoch = job.dataset(tf.data.Dataset.range(job.steps_per_epoch), Share(static=static))
    outputs = [job.model(batch, training=True) for batch in epoch]
    losses = []
    for sentence in job.task.train:
        [target] = sentence.targets
        keys = job.task.inventory.candidates(target.lemma, target.pos)
        if len(keys) > 1:
            surprises = -np.log(softmax(plain_scores(job, sentence, training=True)))
            smoothing = settings.label_smoothing * surprises.mean()
            losses.append(surprises[keys.index(target.senses[0])] + smoothing)
    assert sum(float(output["count"]) for output in outputs) == len(losses)
    assert sum(float(output["loss"]) for output in outputs) == pytest.approx(sum(losses), rel=1e-4)


@pytest.fixture(scope="module")
def job():
    return make_job(DEPARTED)


@given(data=st.data())
def test_company_order_and_the_gloss_cache_change_no_score(job, data):
    sentences = job.task.train + job.task.test
    together = scores_by_id(job.system, sentences)
    if data.draw(st.booleans()):
        job.system.forget_glosses()
    some = data.draw(st.lists(st.sampled_from(sentences), min_size=1, unique=True))
    for id, scores in scores_by_id(job.system, some).items():
        np.testing.assert_allclose(scores, together[id], atol=1e-5)


@given(st.integers(1, 9), st.integers(0, 30), st.booleans(), st.integers(0, 9), st.integers(0, 99))
def test_a_plan_takes_each_instance_once_in_groups_of_one_word(
    job, per_lemma, extra, buckets, cap, seed
):
    instances, options = (
        job.batches.instances,
        (job.batches.corpus.trainable, per_lemma + extra, per_lemma),
    )
    steps = plan_steps(instances, *options, np.random.default_rng(seed), buckets, cap)
    assert len(steps) == len(plan_steps(instances, *options, None, buckets, cap))
    taken = np.concatenate([step.members[step.members >= 0] for step in steps])
    assert len(set(taken)) == len(taken)
    available = np.bincount(instances.word[job.batches.corpus.trainable])
    assert np.array_equal(np.bincount(instances.word[taken]), np.minimum(available, cap or 99))
    for step in steps:
        assert step.members.size <= per_lemma + extra
        for group in step.members:
            assert len(set(instances.word[group[group >= 0]])) == 1
            assert instances.sense_count[group[0]] <= step.senses


def test_unseen_words_can_take_the_first_sense():
    job = make_job(dataclasses.replace(DEPARTED, unseen_words="first_sense"))
    answers = job.system.predict(job.task.test)
    assert len(answers) == len(job.task.test)
    assert answers["plant.n.test0"] == ("plant%1:06:01::",)
    assert "plant.n.test0" not in scores_by_id(job.system, job.task.test)


def test_keras_can_save_the_model_and_its_layers(job, tmp_path):
    batch = job.batch_of(0)
    expected = job.model(batch)["scores"]
    job.model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded(batch)["scores"], expected)
    config = CoAttention("mean", False, True, 3, 0.5, 0.2).get_config()
    assert CoAttention.from_config(config).get_config() == config
