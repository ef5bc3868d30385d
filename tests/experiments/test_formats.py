"""Run folders that released versions wrote. Never regenerate them."""

import shutil
from pathlib import Path

import pytest

from common.corpora.keys import read_keys
from common.resources import load
from experiments import fofe_pretrain, hcan_train, predict

FORMAT_1 = Path(__file__).with_name("format1")


@pytest.mark.parametrize(("model", "module"), [("hcan", hcan_train), ("fofe", fofe_pretrain)])
def test_a_format_1_run_answers_as_it_did_and_counts_as_finished(model, module, tmp_path, capsys):
    run = shutil.copytree(FORMAT_1 / model, tmp_path / "run")
    [stored] = run.rglob("answers.key.gz")
    answers = predict.load_system(str(run), "float32").predict(load.corpus("sample_test").value)
    assert answers == read_keys(stored)
    module.train([f"--flagfile={model}_sample", "--precision=float32", f"--model_dir={run}"])
    assert "is finished" in capsys.readouterr().out
