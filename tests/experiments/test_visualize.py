import shutil

import numpy as np
import pytest

from experiments import shading, visualize
from experiments.predict import load_system
from hcan.paper.explanation import explain
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, Target


def test_attention_lines_up_with_the_words_and_text_stays_text(trainers):
    system = load_system(str(trainers["hcan"].reference))
    target = Target("<script>", 4, "bank", "n", ("bank%1:17:01::",))
    sentence = Sentence("d", ("far", "away", "<b>", "river", "Bank", "zorble"), (), (target,))
    explanation = explain(system, sentence, target)
    context, gloss = explanation.senses[1].levels["sentence"]
    assert [token for token, _ in context] == ["b", ">", "river", "bank", "zorble"]
    assert explanation.is_target == [False, False, False, True, False]
    assert max(context, key=lambda pair: pair[1])[0] == "bank"
    assert (gloss[1][0], sum(weight for _, weight in gloss)) == ("ground", pytest.approx(1))
    best = max(explanation.senses, key=lambda sense: sense.probability)
    assert system.predict([sentence]) == {target.id: (best.key,)}
    page = shading.page(explanation)
    assert ("<script>" in page, "&lt;script&gt;" in page, "&gt;</span>" in page) == (
        False,
        True,
        True,
    )


def test_both_views_are_written(trainers, tmp_path):
    hcan, fofe = (shutil.copytree(trainers[n].reference, tmp_path / n) for n in ("hcan", "fofe"))
    flags = [f"--model_dir={hcan}", "--corpus=sample_test", f"--output={tmp_path}/a.html"]
    visualize.main([*flags, "--instance=bank.n.test0"])
    assert "bank%1:14:00::" in (tmp_path / "a.html").read_text()
    assert any(b"attention/bank.n.test0" in p.read_bytes() for p in hcan.glob("tensorboard/*"))
    with pytest.raises(WsdError, match="no such id"):
        visualize.main([*flags, "--instance=absent"])

    visualize.main([f"--model_dir={fofe}", "--corpus=sample", "--lemma=Bank"])
    labels = (fofe / "tensorboard/labels.tsv").read_text().splitlines()
    assert labels[1] == "bank%1:14:00::\tShe paid the money into the bank ."
    assert np.loadtxt(fofe / "tensorboard/points.tsv").shape == (len(labels) - 1, 12)
