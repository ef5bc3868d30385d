import json
import shutil

import pytest

from common.resources import load, store
from experiments import fofe_knn, fofe_pretrain, hcan_train, quickstart, training
from tests import loopback
from wsd_tag.errors import WsdError


@pytest.fixture
def server(monkeypatch, data_dir, tmp_path):
    with loopback.upstream(monkeypatch, tmp_path / "bin") as server:
        yield server


@pytest.fixture
def planned(monkeypatch, tmp_path):
    """Runs quickstart with no training, and returns the flags that FOFE and HCAN would get."""
    given = []

    def note(argv, kind):
        given.append(training.arguments_of(kind, argv).given)
        return None, None

    def planned(*flags):
        with monkeypatch.context() as patch:
            patch.setattr(fofe_pretrain, "train", lambda argv: note(argv, "fofe"))
            patch.setattr(hcan_train, "train", lambda argv: note(argv, "hcan"))
            patch.setattr(fofe_knn, "build", lambda argv: (None, None))
            quickstart.main([f"--runs={tmp_path}", *flags])
        return given[-2:]

    return planned


def table(out):
    rows = [line.partition("  ") for line in out.splitlines()]
    return {label: cells.split() for label, _, cells in rows}


def test_quickstart_without_data_says_so(tmp_path, capsys, data_dir):
    quickstart.main(["--sources=none", f"--runs={tmp_path}"])
    out = capsys.readouterr().out
    assert "mean nothing" in out and "experiments.prepare_data" in out
    assert {"WordNet first sense", "FOFE + kNN", "HCAN"} <= table(out).keys()


def test_from_upstream_to_the_table_and_on_to_other_data(server, tmp_path, capsys, planned):
    quickstart.main([f"--runs={tmp_path}"])
    rows = table(capsys.readouterr().out)
    assert rows["F1"] == ["SE2", "SE3", "SE13", "SE15", "Test4", "ALL"]
    assert rows["WordNet first sense"] == ["50.0"] * 6
    assert len(rows["FOFE + kNN"]) == len(rows["HCAN"]) == 6
    data = json.loads((tmp_path / "hcan" / "run.json").read_text())["data"]
    assert data["vectors"]["source"] == server.url + loopback.WHEEL
    assert data["train"]["source"] == f"{server.url}/semcor.zip"

    def are_in_the_same_folders(*flags):
        folders = [given["model_dir"] for given in planned(*flags)]
        return [folders[0] == f"{tmp_path}/fofe", folders[1] == f"{tmp_path}/hcan"]

    assert are_in_the_same_folders() == [True, True]
    shutil.rmtree(store.folder("abc"))
    assert are_in_the_same_folders("--sources=none") == [False, True]
    assert are_in_the_same_folders("--vectors=glove") == [False, False]
    with pytest.raises(WsdError, match="could not get those vectors"):
        planned("--vectors=en_core_web_lg", "--sources=none")


def test_without_vectors_the_shipped_ones_serve_until_they_come(server, tmp_path, capsys, planned):
    wheel = server.files.pop(loopback.WHEEL)
    fofe, hcan = planned()
    assert "inside the shipped model" in capsys.readouterr().out
    assert fofe["model_dir"] == f"{tmp_path}/fofe_shipped_vectors"
    assert hcan["model_dir"] == f"{tmp_path}/hcan_shipped_vectors"
    assert "train" not in fofe | hcan  # so it is SemCor
    assert (fofe["vectors"], fofe["embedding_size"]) == (hcan["vectors"], 256)
    vectors = load.vectors(hcan["vectors"], hcan["embedding_size"]).value
    river, creek, loan = vectors.table(["river", "creek", "loan"]).astype(float)
    assert river @ creek > 2 * abs(river @ loan)

    server.files[loopback.WHEEL] = wheel
    for given, model in zip(planned(), ("fofe", "hcan"), strict=True):
        assert (given["vectors"], given["model_dir"]) == ("prepared", f"{tmp_path}/{model}")
    assert "shipped" not in capsys.readouterr().out.replace(str(tmp_path), "")
