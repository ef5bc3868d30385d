import collections
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.corpora.lists import weighted
from common.corpora.task import HELD_OUT, TaskSettings, load_task
from common.resources import load, store
from wsd_tag.errors import WsdError
from wsd_tag.records import gold_of, targets_of


def lexical_sample(path, count, label=lambda i: "AB"[i % 3 == 0]):
    instances = "".join(
        f'<instance id="{path.stem}{i}"><answer senseid="{label(i)}"/>'
        f"<context>word{i} <head>line</head></context></instance>"
        for i in range(count)
    )
    path.write_text(f'<corpus><lexelt item="line-n">{instances}</lexelt></corpus>')
    return str(path)


def test_own_labels_make_their_own_inventory_and_disjoint_splits(tmp_path):
    task = load_task(TaskSettings(train=lexical_sample(tmp_path / "a.xml", 100), held_out=0.1))
    assert task.inventory.candidates("line", "n") == ["A", "B"]
    assert task.test_name == HELD_OUT
    parts = [{s.document for s in part} for part in (task.train, task.all_dev, task.test)]
    assert [len(part) for part in parts] == [81, 9, 10]
    assert len(set.union(*parts)) == 100


def test_test_sentences_leave_the_training_set(tmp_path):
    train, test = lexical_sample(tmp_path / "a.xml", 40), lexical_sample(tmp_path / "b.xml", 5)
    task = load_task(TaskSettings(train=train, test=test))
    assert not {s.words for s in task.train} & {s.words for s in task.test}
    with pytest.raises(WsdError, match="nothing is left"):
        load_task(TaskSettings(train=test, test=train))


def test_several_corpora_in_each_role(tmp_path):
    def corpus(folder, count, first_word):
        """All have the same name and the same ids."""
        (tmp_path / folder).mkdir()
        path = tmp_path / folder / "a.xml"
        lexical_sample(path, count)
        path.write_text(path.read_text().replace("word", first_word))
        return str(path)

    train = corpus("1", 40, "one"), corpus("2", 10, "two")
    dev = corpus("3", 2, "three"), corpus("4", 3, "one")
    test = corpus("5", 4, "five"), corpus("6", 2, "two")
    task = load_task(TaskSettings(train, (1, 2.5), dev, test, held_out=0.1))
    assert {name: len(part) for name, part in task.tests.items()} == {"a.xml": 4, "a.xml-2": 2}
    assert [len(part) for part in task.dev.values()] == [2, 3, 4]
    for part in (task.test, task.all_dev):
        assert len(gold_of(part)) == len(part)
    assert not {s.words for s in task.train} & {s.words for s in task.test + task.all_dev}
    assert collections.Counter(s.words[0][:3] for s in task.train) == {"one": 33, "two": 20}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"train": ("sample", "sample")}, "is there twice"),
        ({"test": ("ALL", "")}, "is empty"),
        ({"dev": ("none", "ALL")}, "can't stand beside"),
        ({"train_weights": (1, 2)}, "needs one for each of semcor"),
    ],
)
def test_a_bad_list_is_refused(values, cause):
    with pytest.raises(WsdError, match=cause):
        TaskSettings(**values)


def test_a_path_may_have_commas(tmp_path):
    path = lexical_sample(tmp_path / "a, b.xml", 40)
    assert TaskSettings(tuple(path.split(", "))).train == (path,)


@given(st.integers(0, 50), st.floats(0.01, 4))
def test_a_weight_repeats_sentences_evenly(count, weight):
    times = collections.Counter(weighted(list(range(count)), weight))
    assert abs(times.total() - count * weight) <= 1
    assert {times[item] for item in range(count)} <= {math.floor(weight), math.ceil(weight)}


def test_keys_of_another_wordnet_can_be_plain_labels(tmp_path):
    train = lexical_sample(tmp_path / "a.xml", 40, lambda i: f"line%1:99:0{i % 2}::")
    task = load_task(TaskSettings(train=train, inventory="labels"))
    assert sorted(task.inventory.candidates("line", "n")) == ["line%1:99:00::", "line%1:99:01::"]
    with pytest.raises(WsdError, match="the limit is 1000"):
        load_task(TaskSettings(train=lexical_sample(tmp_path / "b.xml", 1500, str)))


def test_modifiers_move_to_development():
    whole = load_task(TaskSettings(train="sample", held_out=0))
    task = load_task(TaskSettings(train="sample", held_out=0, dev_modifiers=2))
    moved = targets_of(task.dev["modifiers"])
    assert [target.pos in "ar" for target in moved] == [True, True]
    assert len(targets_of(task.train)) == len(targets_of(whole.train)) - 2


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("semcor", [87002, 88334, 31753, 18947]),
        ("senseval2", [1066, 517, 445, 254]),
        ("senseval3", [900, 588, 350, 12]),
        ("semeval2007", [159, 296, 0, 0]),
        ("semeval2013", [1644, 0, 0, 0]),
        ("semeval2015", [531, 251, 160, 80]),
    ],
)
def test_table_2(real_data, name, counts):
    real_data("semcor" if name == "semcor" else "evaluation")
    found = collections.Counter(target.pos for target in targets_of(load.corpus(name).value))
    assert [found[pos] for pos in "nvar"] == counts


def test_semcor_without_the_evaluation_sets(real_data, monkeypatch):
    real_data("semcor")
    record = store.record("semcor")
    assert [record[name] for name in ("documents", "sentences", "skipped")] == [352, 37176, 8100]
    monkeypatch.setattr(store, "has_evaluation", lambda: False)
    task = load_task(TaskSettings())
    parts = [{s.document for s in part} for part in (task.train, task.all_dev, task.test)]
    assert task.test_name == HELD_OUT
    assert [len(part) for part in parts] == [307, 10, 35]


def test_nltks_lexical_samples(real_data):
    real_data("senseval")
    sizes = {name: len(load.corpus(name).value) for name in load.LEXICAL_SAMPLES}
    assert sizes == {"hard": 4333, "interest": 2368, "line": 4146, "serve": 4378}
    assert load_task(TaskSettings(train="hard")).inventory.candidates("hard", "a")[0] == "HARD1"


def test_tfds_builders(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds

    from common.corpora import tfds_builders

    sentences = load.corpus("sample").value[:3]
    monkeypatch.setattr(tfds_builders.load, "corpus", lambda _: load.Loaded(sentences, {}))
    for name, split in (
        ("semcor", "train"),
        ("evaluation", "senseval2"),
        ("lexical_sample", "line"),
    ):
        examples = list(tfds.load(f"wsd_{name}", split=split, data_dir=tmp_path))
        assert len(examples) == 3
        assert examples[2]["words"].numpy().tolist() == [w.encode() for w in sentences[2].words]
        assert examples[2]["targets"]["senses"].to_list() == [[b"bank%1:14:00::"]]
