import io
import json

import numpy as np
import pytest

import fofe_wsd
import hcan
from common.compact import load_compact
from common.errors import WsdError
from common.tagging.frontend import FrontEnd, passage_of
from experiments import frontend_train, tag

TEXT = "They sat on the bank of the river.\r\n"


def test_any_run_folder_tags_text(trainer, tmp_path, capsys, monkeypatch):
    [word] = {"hcan": hcan, "fofe": fofe_wsd}[trainer.model].load(trainer.reference).tag(TEXT)
    assert (word.text, word.start, word.sense_key[:6]) == ("bank", 16, "bank%1")
    assert sum(sense.probability for sense in word.alternatives) == pytest.approx(1, abs=1e-3)

    path = tmp_path / "a.txt"
    path.write_bytes(TEXT.encode("utf-8-sig"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    capsys.readouterr()
    tag.main([f"--model_dir={trainer.reference}", TEXT, str(path), "-"])
    records = [*map(json.loads, capsys.readouterr().out.splitlines())]
    assert [r["source"] for r in records] == [0, str(path), "-"]
    assert {(r["start"], r["sense_key"]) for r in records} == {(16, word.sense_key)}


def test_bad_input_is_named(fofe, tmp_path):
    for encoding in ("utf-16", "utf-16-le", "latin-1"):
        (tmp_path / "a.txt").write_text("The café", encoding)
        with pytest.raises(WsdError, match=r"a\.txt: not UTF-8 text"):
            tag.main([f"--model_dir={fofe.reference}", str(tmp_path / "a.txt")])
    with pytest.raises(WsdError, match=r"absent\.txt: no such file"):
        tag.main([f"--model_dir={fofe.reference}", "absent.txt"])


def test_the_front_end_learns_and_numpy_runs_what_keras_trained(tmp_path, data_dir):
    flags = ["--train=sample", "--vectors=sample", "--embedding_size=12", "--components=6"]
    flags += ["--token_size=16", "--window_size=16", "--epochs=12", "--eval_steps=999"]
    result, task = frontend_train.train([*flags, "--learning_rate=0.01", f"--model_dir={tmp_path}"])
    front_end = FrontEnd(load_compact(tmp_path / "frontend.npz", "it"))
    dev = task.dev["sample_dev"]
    found, _ = front_end.analyse([passage_of(" ".join(s.words)) for s in dev])
    hits = [
        g.targets[0][2:4] in [t[2:4] for t in s.targets] for g, s in zip(dev, found, strict=True)
    ]
    assert result["dev"]["recall_sample_dev"] == pytest.approx(100 * np.mean(hits))
    assert np.mean(hits) > 0.8
