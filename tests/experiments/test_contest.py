"""`experiments.score` on several systems."""

import json
import os
import shutil
from pathlib import Path

import lxml.html
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from common.formats.keys import key_bytes, read_keys
from common.resources import load, store
from common.scoring import sense_f1s
from experiments import score
from wsd_tag.errors import WsdError
from wsd_tag.records import gold_of

MONEY, RIVER = "bank%1:14:00::", "bank%1:17:01::"
RUN = Path(__file__).with_name("format1") / "fast"


def keys(path, senses):
    path.write_bytes(key_bytes({f"i{n}": [s] for n, s in enumerate(senses) if s}, ""))
    return path


@pytest.fixture
def figures(capsys):
    def figures(*arguments):
        score.main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return figures


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["a", "b", "d", ""])), min_size=1)
)
def test_macro_f1_is_scikit_learns_over_the_gold_senses(pairs):
    right, given = zip(*pairs, strict=True)
    gold = {str(n): (sense,) for n, sense in enumerate(right)}
    ours = sense_f1s(gold, {str(n): (sense,) for n, sense in enumerate(given) if sense})
    expected = f1_score(right, given, labels=list(ours), average=None)
    np.testing.assert_allclose(list(ours.values()), 100 * expected)
    assert ours.keys() == set(right)


def test_the_published_macro_figures(real_data, figures):
    real_data("evaluation", "semcor")
    if not (folder := os.environ.get("WSD_PREDICTIONS_DIR")):
        pytest.skip("WSD_PREDICTIONS_DIR is not set")
    files = [Path(folder, f"{name}.key") for name in ("WNFirstsense", "bem", "esc")]
    systems = figures("ALL", *files)["systems"]
    assert [round(system["macro_f1"]["value"], 2) for system in systems] == [56.71, 73.92, 76.43]
    parts = systems[0]["familiarity"]
    assert sum(part["instances"] for part in parts.values()) == 7253
    assert parts["most frequent sense"]["f1"] > 95 > 5 > parts["rarer sense"]["f1"]


def test_intervals_and_tests_agree_with_the_binomial(tmp_path, figures):
    gold = keys(tmp_path / "gold", [MONEY] * 1000)
    first = keys(tmp_path / "a", [MONEY] * 600 + [RIVER] * 400)
    second = keys(tmp_path / "b", [RIVER] * 100 + [MONEY] * 625 + [RIVER] * 275)
    partial = keys(tmp_path / "c", [MONEY] * 500)
    a, b, c, same = (own["f1"] for own in figures(gold, first, second, partial, first)["systems"])
    exact = 100 * np.array(binomtest(600, 1000).proportion_ci())
    assert a["interval"] == pytest.approx(exact, abs=0.3) and "p" not in a
    assert b["difference"] == pytest.approx(2.5)
    assert b["p"] == pytest.approx(binomtest(125, 225).pvalue, abs=0.02)
    assert c["interval"][0] < c["value"] == pytest.approx(200 / 3)
    assert c["value"] < c["interval"][1]
    assert (same["difference"], same["p"]) == (0, 1)


def test_the_signature_follows_the_labels_and_not_their_form(tmp_path, figures):
    gold = gold_of(load.corpus("sample_test").value)
    (tmp_path / "a").write_bytes(key_bytes(dict(reversed(gold.items())), ""))
    (tmp_path / "b").write_bytes(key_bytes(dict(list(gold.items())[1:]), ""))
    names = ["sample_test", tmp_path / "a", tmp_path / "b"]
    named, same, other = (figures(name, tmp_path / "a")["signature"] for name in names)
    assert named == same != other


def test_a_run_folder_answers_the_gold_corpus(tmp_path, figures):
    stored = RUN / "answers.key.gz"
    corpus = shutil.copy(store.SAMPLE / "test.xml", tmp_path / "mine.data.xml")
    gold = tmp_path / "mine.gold.key.txt"
    gold.write_bytes(key_bytes(gold_of(load.corpus("sample_test").value), ""))
    for name in ("sample_test", corpus, gold):
        from_file, from_run = figures(name, stored, RUN)["systems"]
        assert from_run["subsets"] == from_file["subsets"]
        assert from_run["subsets"]["ALL"]["answered"] == len(read_keys(stored))
    corpus.unlink()
    with pytest.raises(WsdError, match="needs the text"):
        figures(gold, RUN)


def test_answers_for_another_corpus_with_the_same_ids_are_refused(tmp_path, figures):
    gold, other = keys(tmp_path / "gold", [MONEY] * 9), keys(tmp_path / "a", ["art%1:09:00::"] * 9)
    with pytest.raises(WsdError, match=r"a: answers another corpus.*at i0"):
        figures(gold, other)


def test_the_page_of_errors(tmp_path, capsys):
    text = "<script>x</script> the bank"
    line = {"text": text, "span": [23, 27], "lemma": "bank", "pos": "n", "senses": RIVER}
    corpus = tmp_path / "own.jsonl"
    corpus.write_text("".join(json.dumps(line | {"id": f"i{n}"}) + "\n" for n in range(3)))
    first = keys(tmp_path / "<a>", [RIVER, MONEY, MONEY])
    second = keys(tmp_path / "b", [RIVER, MONEY, RIVER])
    arguments = [str(corpus), str(first), str(second), f"--errors={tmp_path}/errors.html"]
    for _ in range(2):  # it replaces its own page
        score.main(arguments)
    assert "+33.3" in capsys.readouterr().out

    page = lxml.html.parse(tmp_path / "errors.html")
    assert page.xpath("//h3/text()") == ["i2", "i1"]  # where they differ comes first
    assert page.xpath("//mark/text()") == ["bank"] * 2
    assert not page.xpath("//script | //a")
    shown = page.getroot().text_content()
    assert text in shown and "sloping land" in shown and "financial institution" in shown
    (tmp_path / "errors.html").write_text("mine")
    with pytest.raises(WsdError, match="exists"):
        score.main(arguments)
