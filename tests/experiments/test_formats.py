"""Run folders that released versions wrote. The README beside them says how."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from common.formats.keys import read_keys
from common.resources import load
from common.training.step import TrainingStep
from experiments import fast_train, fofe_pretrain, frontend_train, hcan_train, label, predict
from wsd_tag.compact import load_compact
from wsd_tag.frontend.analysis import FrontEnd

FORMAT_1 = Path(__file__).with_name("format1")
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_bytes())
COMMANDS = {
    "hcan": (hcan_train, "hcan_sample"),
    "fofe": (fofe_pretrain, "fofe_sample"),
    "accurate": (hcan_train, "flags/accurate.cfg"),
    "ensemble": (hcan_train, "flags/ensemble.cfg"),
    "fast": (fast_train, "flags/fast.cfg"),
    "frontend": (frontend_train, "flags/frontend.cfg"),
}


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FORMAT_1, tmp_path / "format1"))


def train(kind, folder):
    module, flagfile = COMMANDS[kind]
    flags = [f"--flagfile={flagfile}", "--precision=float32", f"--model_dir={folder}"]
    return module.train(flags)[0]


def contents(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize("kind", ["hcan", "fofe", "accurate", "ensemble", "fast"])
def test_a_run_answers_as_it_did(kind):
    if kind in ("accurate", "ensemble"):
        pytest.importorskip("tokenizers")
    [stored] = Path(kind).glob(f"{'classifiers/*/' if kind == 'fofe' else ''}answers.key.gz")
    system, corpus = predict.load_system(kind, "float32"), load.corpus("sample_test").value
    assert system.predict(corpus) == read_keys(stored)
    if expected := EXPECTED["probabilities"].get(kind):
        assert system.rank(corpus).probabilities.max(axis=1) == pytest.approx(expected, abs=1e-3)


def test_a_front_end_finds_the_words_that_it_did():
    front_end = FrontEnd(load_compact(Path("frontend/frontend.npz"), "frontend"))
    corpus = load.corpus("sample_test").value
    sentences = front_end.sentences([" ".join(sentence.words) for sentence in corpus])
    found = [" ".join(f"{t.lemma}.{t.pos}" for t in sentence.targets) for sentence in sentences]
    assert found == EXPECTED["frontend"]


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_run_counts_as_finished(kind, capsys):
    before = contents(kind)
    assert train(kind, kind) == json.loads(before[Path(kind, "result.json")])
    assert "is finished" in capsys.readouterr().out
    assert contents(kind) == before


def test_labels_count_as_finished(caplog):
    before = contents("labels")
    with caplog.at_level(logging.INFO, "common"):
        label.label(["--flagfile=flags/fast.cfg", "--precision=float32", "--teacher=accurate"])
    assert "is finished" in caplog.text
    assert contents("labels") == before


@pytest.mark.parametrize("kind", ["hcan", "fofe"])
def test_an_unfinished_run_goes_on_from_its_weights_moments_and_step(kind, caplog, monkeypatch):
    stored = tf.train.load_checkpoint(f"{FORMAT_1}/unfinished/{kind}/checkpoints/step-10")
    steps, state = [], {}
    take_step = TrainingStep.__call__

    def watched(self, batches, step, *rest):
        if not steps:
            for index, variable in enumerate(self.optimizer.variables):
                mean, square = self.optimizer.moments[index]
                state[f"weights/{index}"] = variable.numpy()
                state[f"moments/{index}/0"] = mean.numpy()
                state[f"moments/{index}/1"] = square.numpy()
        steps.append(step)
        return take_step(self, batches, step, *rest)

    monkeypatch.setattr(TrainingStep, "__call__", watched)
    with caplog.at_level(logging.INFO, "common"):
        result = train(kind, f"unfinished/{kind}")

    suffix = "/.ATTRIBUTES/VARIABLE_VALUE"
    names = [name for name in stored.get_variable_to_shape_map() if name.endswith(suffix)]
    assert {name.removesuffix(suffix) for name in names} == state.keys()
    for name, array in state.items():
        np.testing.assert_array_equal(array, stored.get_tensor(name + suffix), name)
    last = EXPECTED["unbroken"][kind]["step"]
    assert steps == list(range(10, last))
    assert result["training"]["step"] == last
    assert f"resuming at step 10 of {last}" in caplog.text
    assert "its later batches differ" in caplog.text
