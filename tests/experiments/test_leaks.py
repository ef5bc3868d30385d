"""No model is scored on text that it has learned from."""

import shutil

import pytest

from common.corpora.task import TaskSettings, load_task
from common.runs import leaks
from common.text.overlap import LiteralFilter
from common.text.sources import text_sources
from common.text.spool import token_stream
from experiments import fofe_knn, training
from wsd_tag.errors import WsdError

SEEN = "The old fisherman finally left his boat on the bank beside the first office."
UNSEEN = "Our café owner finally paid the fine into the bank on Friday."


def corpus(path, text):
    context = text.replace("bank", "<head>bank</head>")
    path.write_text(
        '<corpus><lexelt item="bank.n"><instance id="o"><answer senseid="bank%1:17:01::"/>'
        f"<context>{context}</context></instance></lexelt></corpus>",
        encoding="utf-8",
    )
    return path


def test_other_data_is_checked_against_the_pretraining_text(fofe, tmp_path, data_dir):
    home = tmp_path / "a[2]"
    home.mkdir()
    (home / "text.txt").write_text(SEEN.replace("fi", "ﬁ"), encoding="utf-8")
    seen, unseen = corpus(home / "seen.xml", SEEN), corpus(home / "unseen.xml", UNSEEN)
    fofe.train(home / "run", f"--text={home}/*.txt,train", "--max_steps=0")
    run = f"--model_dir={home}/run"
    for role in ("test", "dev"):
        with pytest.raises(WsdError, match=f"--{role}: .* was pre-trained on its text"):
            fofe_knn.build([run, f"--{role}={seen}"])
        shutil.rmtree(data_dir / "tokenised")
    assert fofe_knn.build([run, f"--test={unseen}"])[0]["test"]["ALL"]["instances"] == 1
    assert "f1_held-out" not in fofe_knn.build([run, "--held_out=0.4"])[0]["dev"]

    shutil.rmtree(data_dir / "tokenised")
    (home / "text.txt").write_text("Other text.")
    with pytest.raises(WsdError, match=r"can't be checked .*the text has changed"):
        fofe_knn.build([run, f"--test={seen}"])
    assert fofe_knn.build([run])[0]["test"]["ALL"]["instances"] == 12


def test_a_new_run_reads_no_cache_of_the_literal_filter(fofe, tmp_path, data_dir):
    (tmp_path / "text.txt").write_text(SEEN.replace("fi", "ﬁ"), encoding="utf-8")
    flags = [f"--text={tmp_path}/text.txt,train", f"--test={corpus(tmp_path / 'a.xml', SEEN)}"]
    arguments = training.arguments_of("fofe", fofe.argv(tmp_path / "run", *flags))
    task = load_task(arguments.settings(TaskSettings))
    data = training.inputs_of("fofe", arguments).provenance
    sources = text_sources(arguments.given["text"], task)
    old = token_stream(sources, leaks.overlap_filter(task, LiteralFilter))
    assert (old.folder.name, "ﬁsherman" in old.words) == (data["text"]["fingerprint"], True)
    new = token_stream(sources, leaks.overlap_filter(task))
    assert (new.dropped, "ﬁsherman" in new.words) == (old.dropped + 1, False)
