"""Labelling with a tiny teacher, and the fast model that learns from it."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from common.corpora.task import TaskSettings, load_task
from common.formats.keys import read_keys
from common.glosses import passages
from common.glosses.labels import Labels, LabelSettings
from common.glosses.leaks import require_filtered
from common.resources import load
from common.runs import leaks
from common.text.sources import text_sources
from common.training.batching import Share
from common.training.devices import Cluster
from experiments import cli, fast_train, hcan_train, label, training
from fofe_wsd.fast.job import FastJob
from wsd_tag.errors import WsdError
from wsd_tag.fast.inputs import FastTables, TextInputs
from wsd_tag.fast.settings import FastSettings
from wsd_tag.fast.system import FastSystem
from wsd_tag.glosses.candidates import ambiguous_only
from wsd_tag.loading import load_system

FLAGS = ["--flagfile=fast_sample", "--precision=float32"]


@pytest.fixture(scope="module")
def home(encoders, tmp_path_factory):
    home = tmp_path_factory.mktemp("fast")
    flags = ["--flagfile=accurate_sample", "--precision=float32", "--dropout=0", "--epochs=50"]
    flags += [f"--{name}={encoders['roberta']}" for name in ("encoder", "gloss_encoder")]
    hcan_train.train([*flags, f"--model_dir={home}/teacher"])
    label.label([*FLAGS, f"--teacher={home}/teacher", f"--labels={home}/labels"])
    return home


@pytest.fixture(scope="module")
def task():
    return load_task(TaskSettings(train="sample"))


def make_job(home, task, *flags):
    settings = cli.parse(
        ["--flagfile=fast_sample", *flags],
        "",
        FastSettings,
        ignoring=[label.TeacherSettings, *training.kind_named("fast").all_settings],
    ).settings(FastSettings)
    labels, vectors = Labels(LabelSettings(f"{home}/labels", 2)), load.vectors("sample", 12).value
    cluster = Cluster(tf.distribute.get_strategy(), "float32")
    job = FastJob(settings, task, labels, vectors, leaks.overlap_filter(task), 0, cluster)
    rng = np.random.default_rng(0)
    for variable in job.model.trainable_variables:
        variable.assign(rng.normal(0, 0.3, variable.shape))
    return job


@pytest.mark.parametrize("code_size", [0, 3])
def test_numpy_follows_the_equations_and_keras_agrees(home, task, code_size):
    job = make_job(home, task, f"--code_size={code_size}")
    w = job.arrays()
    narrow_token, narrow_topic = (
        (w["narrow_token"], w["narrow_topic"]) if code_size else (np.eye(10), np.eye(10))
    )
    system = FastSystem(w, task.inventory)
    instances, scores = system.scores(ambiguous_only(task.train, task.inventory))
    x = w["vectors"][instances.tokens]
    states = x + np.maximum(x @ w["token_in"] + w["token_bias"], 0) @ w["token_out"]
    spans = list(zip(instances.start, instances.end, strict=True))
    for i in range(0, len(spans), 5):
        (start, end), at, codes = spans[i], instances.first[i], []
        for alpha in job.settings.forgetting_factors:
            for side in (states[start:at][-16:], states[at + 1 : end][:16][::-1]):
                code = np.zeros(10)
                for state in side:
                    code = alpha * code + state
                codes.append(
                    code @ narrow_token / np.sqrt(sum(alpha ** (2 * k) for k in range(16)))
                )
        near = [j for j in range(len(spans)) if abs(j - i) <= 5]
        near = [spans[j] for j in near if instances.document[j] == instances.document[i]]
        ids = np.concatenate([instances.tokens[a:b] for a, b in near])
        topic = ids / (ids + 500) @ w["vectors"][ids]
        target = states[at] + w["pos"]["nvar".index(instances.targets[i].pos)]
        inputs = np.concatenate([*codes, topic @ narrow_topic / np.sqrt(np.mean(topic**2)), target])
        hidden = np.maximum(inputs @ w["hidden"] + w["hidden_bias"], 0)
        hidden *= np.maximum(target @ w["gate"] + 1, 0) / 2
        senses = instances.first_sense[i] + np.arange(instances.sense_count[i])
        expected = w["senses"][system.candidates.sense_rows[senses]] @ (
            hidden @ w["context"] + target @ w["target"]
        )
        np.testing.assert_allclose(scores[i, : len(senses)], expected, rtol=2e-3, atol=2e-3)

    everything = np.arange(len(spans))
    inputs = TextInputs(
        FastTables(job.settings, w["vectors"], task.inventory), instances, everything
    )
    members, rows = inputs.rows.batch(np.arange(len(inputs.rows)))
    batch = inputs.completed(members, rows)
    batch |= system.candidates.batch(instances.first_sense, instances.sense_count, scores.shape[1])
    np.testing.assert_allclose(job.model(batch)["scores"], scores, rtol=1e-3, atol=1e-3)


def test_static_shapes_change_no_loss(home, task):
    job = make_job(home, task)
    plain = job.model(job.batch_of(1), training=True)
    static = job.model(job.batch_of(1, Share(static=True)), training=True)
    assert float(static["loss"]) == pytest.approx(float(plain["loss"]), rel=1e-5)


def test_a_run_learns_and_its_folder_stands_alone(home, task, tmp_path):
    fast_train.train([*FLAGS, f"--labels={home}/labels", f"--model_dir={tmp_path}/run"])
    run = shutil.move(tmp_path / "run", tmp_path / "moved")
    system = load_system(run)
    assert system.predict(task.test) == read_keys(run / "answers.key.gz")
    system.calibration = np.array([1, 0, 0])
    answers = system.predict(task.train)
    assert np.mean([answers[t.id] == t.senses for s in task.train for t in s.targets]) > 0.9


def test_another_array_file_is_no_compact_model(task):
    with pytest.raises(WsdError, match=r"compact\.npz: damaged or in the wrong format"):
        FastSystem({"calibration": np.ones(3)}, task.inventory)


def test_labelling_resumes_and_refuses_a_mismatch(home, tmp_path):
    copy = shutil.copytree(home / "labels", tmp_path / "labels")
    flags, run = [*FLAGS, f"--labels={copy}"], f"--model_dir={tmp_path}/run"
    (copy / "0001.npz").unlink()
    with pytest.raises(WsdError, match=r"0001\.npz: not labelled yet"):
        fast_train.train([*flags, run])
    label.label([*flags, f"--teacher={home}/teacher"])
    ours, theirs = (np.load(folder / "0001.npz") for folder in (copy, home / "labels"))
    np.testing.assert_array_equal(ours["probabilities"], theirs["probabilities"])
    assert ours["probabilities"].sum() == pytest.approx(len(ours["word"]))
    with pytest.raises(WsdError, match="another teacher's or text's"):
        label.label([*flags, f"--teacher={home}/teacher", "--text=train"])
    with pytest.raises(WsdError, match="filtered against other"):
        fast_train.train([*flags, run, "--held_out=0.3"])


def test_a_teacher_that_trained_on_the_students_data_is_refused(home, tmp_path):
    flags = [*FLAGS, f"--teacher={home}/teacher", f"--labels={tmp_path}/labels"]
    with pytest.raises(WsdError, match=r"--held_out: the teacher .* was trained on its text"):
        label.label([*flags, "--held_out=0.3"])
    assert not (tmp_path / "labels").exists()


def test_labels_that_the_literal_filter_let_test_text_into_are_refused(home, task, tmp_path):
    labels = Labels(LabelSettings(shutil.copytree(home / "labels", tmp_path / "labels"), 2))
    labels.write("labels.json", {k: v for k, v in labels.read().items() if k != "filter"})
    require_filtered(labels, leaks.overlap_filter(task))
    text = " ".join(task.test[0].words).replace("e", "ｅ")
    labels.write("passages.json", [[text]])
    with pytest.raises(WsdError, match="holds development or test text"):
        fast_train.train([*FLAGS, f"--labels={labels.folder}", f"--model_dir={tmp_path}/run"])


@pytest.mark.parametrize("name", ["labels.json", "0000.npz"])
def test_labels_go_into_no_folder_of_other_files(home, tmp_path, name):
    (tmp_path / name).write_text(json.dumps({"mine": 1}))
    with pytest.raises(WsdError, match=r"not written by|holds other files"):
        label.label([*FLAGS, f"--teacher={home}/teacher", f"--labels={tmp_path}"])
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_passages_with_rare_words_come_first_and_test_text_never(task, tmp_path):
    leak = " ".join(task.test[0].words).upper()
    texts = {"a": "The old bank closed.", "b": "Nothing.", "c": "The green plant grew.", "d": leak}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    banks = [s for s in task.train if s.targets[0].lemma == "bank"]
    sources = text_sources([str(tmp_path)], task)
    groups = passages.shards(sources, leaks.overlap_filter(task), task.inventory, banks, 1)
    assert [text.strip() for [text] in groups] == [texts["c"], texts["a"]]
