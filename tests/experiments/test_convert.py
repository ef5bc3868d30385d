"""JSON Lines and UFSAC, and converting between formats."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.corpora.task import TaskSettings, load_task
from common.formats.readers import read_corpus
from common.resources import load
from experiments import convert
from wsd_tag.errors import WsdError
from wsd_tag.records import GuessedTarget, Sentence, Target, targets_of

CORPORA = Path(__file__).parents[1] / "common/corpora"
SLOPE = "bank%1:17:01::"
LINE = {"text": "She sat on the banks.", "span": [15, 20], "senses": [SLOPE]}


def written(folder, *records, name="own.jsonl"):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    (folder / name).write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return folder / name


def instances(sentences):
    return [(s.document, s.words, type(t), t) for s in sentences for t in s.targets]


def test_a_line_needs_only_a_text_a_span_and_senses(tmp_path):
    other = {"text": "It took place.", "start": 3.0, "end": 13, "sense": "x", "id": 7, "note": None}
    first, second = read_corpus(written(tmp_path, "", LINE, "", other | {"pos": "VERB"}))
    assert first.words == ("She", "sat", "on", "the", "banks", ".")
    assert first.targets == (Target("own.1", 4, "bank", "n", (SLOPE,)),)
    assert isinstance(first.targets[0], GuessedTarget)
    assert second.targets == (Target("7", 1, "take_place", "v", ("x",)),)
    assert first.document != second.document


def test_a_label_has_no_say_in_the_word(tmp_path):
    [sentence] = read_corpus(written(tmp_path, LINE | {"senses": ["bank%2:40:00::"]}))
    assert sentence.targets[0].pos == "n"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("{'text': 'a'}", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[1, 2]", "expected an object"),
        ({"text": "a", "label": SLOPE}, 'needs "span"'),
        (LINE | {"span": [15.5, 20]}, "whole numbers"),
        (LINE | {"span": [15, 99]}, "not within its text of 21"),
        (LINE | {"span": [-6, -1]}, "not within"),
        (LINE | {"span": [15, 19]}, "'bank', which cuts a word"),
        (LINE | {"span": [3, 4]}, "holds no word"),
        (LINE | {"senses": [1]}, "must be a string, or a list"),
        (LINE | {"pos": "DET"}, "expected n, v, a, r"),
        (LINE | {"tags": ["X"]}, "each of the 6 words"),
        (LINE | {"id": "\ud83d"}, "half of a character"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_line_is_named(tmp_path, record, cause):
    with pytest.raises(WsdError, match=f"own.jsonl, line 3: .*{cause}"):
        read_corpus(written(tmp_path, LINE, "", record))


def test_an_unknown_format_and_an_unknown_sense_are_named(tmp_path):
    with pytest.raises(WsdError, match=r"own\.csv: not a format"):
        read_corpus(written(tmp_path, "text,sense", name="own.csv"))
    path = written(tmp_path, LINE | {"senses": ["bank%1:99:00::"]})
    with pytest.raises(WsdError, match=r"own\.jsonl.*bank%1:99:00:: for bank at own\.1"):
        load_task(TaskSettings(train="sample", test=str(path)))


def test_ufsac(tmp_path):
    words = (
        '<word surface_form="Muddy" pos="JJ"/>'
        f'<word surface_form="banks" lemma="bank" pos="NNS" wn30_key="{SLOPE};bank%1:17:00::"/>'
    )
    document = f"<document><paragraph>{f'<sentence>{words}</sentence>' * 2}</paragraph></document>"
    (tmp_path / "u.xml").write_text(f"<corpus>{document * 2}</corpus>")
    sentences = read_corpus(tmp_path / "u.xml")
    target = Target("u.d001.s001.t000", 1, "bank", "n", (SLOPE, "bank%1:17:00::"))
    assert len(sentences) == 4
    assert sentences[-1] == Sentence("u.d001", ("Muddy", "banks"), ("JJ", "NNS"), (target,))


def round_trips(corpus, folder):
    """Through each format, and from each into the other."""
    for first, second in (("a.jsonl", "b.data.xml"), ("c.xml", "d.jsonl")):
        convert.main([str(corpus), str(folder / first)])
        convert.main([str(folder / first), str(folder / second)])
        yield from (read_corpus(folder / name) for name in (first, second))


@pytest.mark.parametrize("corpus", ["sample", *sorted(CORPORA.glob("*.xml"))], ids=str)
def test_a_round_trip_changes_no_instance(corpus, tmp_path):
    expected = instances(load.corpus(str(corpus)).value)
    for sentences in round_trips(corpus, tmp_path):
        assert instances(sentences) == expected


def test_a_round_trip_of_real_data(real_data, tmp_path):
    real_data("evaluation")
    expected = load.corpus("semeval2015").value
    for sentences in round_trips("semeval2015", tmp_path):
        assert sentences == expected


WORDS = st.text(st.sampled_from("aZé9_<>&\"'.😀"), min_size=1, max_size=4)


@given(st.lists(st.lists(st.tuples(WORDS, st.booleans()), min_size=1), min_size=1, max_size=4))
def test_any_words_survive(marked_sentences):
    records, expected = [], []
    for marked in marked_sentences:
        words = [word for word, _ in marked]
        for position, (word, is_target) in enumerate(marked):
            if is_target or not expected:
                start = len(" ".join([*words[:position], ""]))
                fields = {"lemma": "x", "pos": "n", "senses": SLOPE, "document": "d"}
                records.append(
                    {"text": " ".join(words), "span": [start, start + len(word)]} | fields
                )
                expected.append((tuple(words), position))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = written(folder, *records)
        for sentences in round_trips(source, folder):
            assert [(s.words, t.position) for s in sentences for t in s.targets] == expected


def test_convert_replaces_only_what_it_would_write(tmp_path):
    output, gold = tmp_path / "a.data.xml", tmp_path / "a.gold.key.txt"
    gold.write_text("mine")
    with pytest.raises(WsdError, match=r"gold\.key\.txt: exists"):
        convert.main(["sample", str(output)])
    assert not output.exists() and gold.read_text() == "mine"
    convert.main(["sample", str(output), "--overwrite"])
    convert.main(["sample", str(output)])
    with pytest.raises(WsdError, match="would overwrite the input"):
        convert.main([str(output), str(tmp_path / "a.xml"), "--overwrite"])
    unlabelled = written(tmp_path, LINE | {"senses": None})
    with pytest.raises(WsdError, match="would be taken for the labels"):
        convert.main([str(unlabelled), str(output), "--overwrite"])
    assert all(target.senses for target in targets_of(read_corpus(output)))
