"""Which systems the benchmark times, and how."""

import shutil
from pathlib import Path

import pytest

from common.resources import load
from experiments.benchmarks import systems
from experiments.benchmarks.workloads import Workload

FORMAT_1 = Path(__file__).with_name("format1")


def test_each_design_with_a_finished_run_is_timed_once(tmp_path):
    runs = {"hcan": "unfinished/hcan", "fofe_knn": "fofe", "fofe_untrained": "fofe", "fast": "fast"}
    for name, fixture in runs.items():
        shutil.copytree(FORMAT_1 / fixture, tmp_path / name)
    assert systems.trained_systems(Workload(True, runs=str(tmp_path))) == ["fofe_knn"]


def test_an_ensemble_is_timed_beside_its_bare_encoders(tmp_path, monkeypatch):
    pytest.importorskip("tokenizers")
    shutil.copytree(FORMAT_1 / "ensemble", tmp_path / "accurate")
    sample = load.corpus("sample_test")
    monkeypatch.setattr(load, "corpus", lambda name: sample)
    monkeypatch.setattr(systems, "_SECONDS", 0.01)
    rates = systems.one(Workload(True, runs=str(tmp_path)), "accurate")
    assert list(rates) == ["targets/s", "bare encoder"]
    assert min(rates.values()) > 0
