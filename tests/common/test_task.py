import collections

import pytest

from common.corpora.task import HELD_OUT, TaskSettings, load_task
from common.resources import load, store
from wsd_tag.errors import WsdError
from wsd_tag.records import targets_of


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
