import gc
import io
import json
import pickle
import weakref

import numpy as np
import pytest

import fofe_wsd
import hcan
from common.resources import store
from experiments import frontend_train
from wsd_tag import Tagger
from wsd_tag.command import tag
from wsd_tag.compact import load_compact
from wsd_tag.errors import WsdError
from wsd_tag.frontend.analysis import FrontEnd
from wsd_tag.instances import Ranking, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Target
from wsd_tag.vocabulary import Vocabulary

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


def test_a_run_folders_tagger_and_words_outlive_a_change_of_directory(trainer, monkeypatch):
    package = {"hcan": hcan, "fofe": fofe_wsd}[trainer.model]
    monkeypatch.chdir(trainer.reference.parent)
    tagger = package.load(trainer.reference.name)
    [word], pickled = tagger.tag(TEXT), pickle.dumps(tagger)
    first_system = weakref.ref(tagger.system)
    del tagger
    gc.collect()
    assert first_system() is None

    monkeypatch.chdir("/")
    assert pickle.loads(pickled).tag(TEXT) == [word]
    second_system = weakref.ref(pickle.loads(pickled).system)
    gc.collect()
    assert pickle.loads(pickled).system is second_system()

    copy = pickle.loads(pickle.dumps(word))
    senses = json.loads((store.SAMPLE / "senses.json").read_bytes())
    for sense in copy.alternatives:
        assert sense.definition == senses[sense.sense_key][0]
        assert (sense.offset, sense.synset_name, sense.synset) == (None, None, None)


def test_a_model_in_tensorflow_refuses_to_hang_in_a_fork(fofe, monkeypatch):
    tagger = fofe_wsd.load(fofe.reference)
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.raises(WsdError, match="spawn"):
        tagger.tag(TEXT)


def tagged(capsys, *argv):
    tag.main([*map(str, argv)])
    return [*map(json.loads, capsys.readouterr().out.splitlines())]


class FirstLabel:
    """A model of a corpus's own labels, one of which two words share."""

    inventory = Inventory.from_labels(
        [Target("1", 0, "line", "n", ("phone\x1b",)), Target("2", 0, "call", "n", ("phone\x1b",))]
    )

    def rank(self, sentences):
        instances = encode(sentences, Vocabulary(()), self.inventory)
        return Ranking(instances, instances.first_senses())


def test_a_corpuss_own_label_has_no_wordnet_name(capsys, monkeypatch):
    monkeypatch.setattr(tag, "load", lambda _: Tagger(FirstLabel()))
    text = "The line was busy, so the call failed."
    fields = [(r["lemma"], r["offset"], r["synset_name"]) for r in tagged(capsys, text)]
    assert fields == [("line", None, None), ("call", None, None)]
    tag.main(["--format=table", text])
    row = capsys.readouterr().out.splitlines()[1]
    assert row.split() == ["line", "-", r"phone\x1b", "1.00", r"phone\x1b"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, capsys, monkeypatch, encoding):
    path = tmp_path / "a.txt"
    path.write_text("The café", encoding)
    with pytest.raises(WsdError, match=rf"a\.txt, line 1: not UTF-8 .*--encoding={encoding}$"):
        tagged(capsys, path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    records = tagged(capsys, f"--encoding={encoding}", path, "-", "The café")
    assert [(r["text"], r["start"]) for r in records] == [("café", 4)] * 3


@pytest.mark.parametrize(
    "name",
    [
        *("absent.txt", "My Book.txt", "Vol. 2 (draft).DOCX", "report.pdf", "*.txt", "a.txt.gz"),
        *("data/book", r"data\book", r"C:\My Books\one", "~/My Book", "../My Book", "My Books/"),
        *("books", ".", "books/my book", "https://example.com/book"),
    ],
)
def test_a_name_is_never_tagged_as_text(tmp_path, monkeypatch, capsys, name):
    (tmp_path / "books").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(WsdError, match=r"no such file|is a folder"):
        tag.main(["A dog barked.", name])
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        *("He went home.", "bank", "Home.", "Bring cats and/or dogs", "It ran at 5 km/h"),
        *("Meet me at 5 p.m", "It costs 3.50", "Wait...stop", "Open report.pdf today."),
        *("I bought it on Amazon.com", "Read https://example.com/a.html", "Read\nbook.txt"),
    ],
)
def test_a_sentence_is_never_taken_for_a_name(capsys, text):
    assert {record["source"] for record in tagged(capsys, text)} == {0}


def test_a_terminal_is_told_what_is_awaited(capsys, monkeypatch):
    typed = io.TextIOWrapper(io.BytesIO(b"A dog\n"))
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    tag.main([])
    out, err = capsys.readouterr()
    assert err.startswith("Type lines of text, then Ctrl-")
    assert json.loads(out)["words"][0]["synset_name"] == "dog.n.01"
    with pytest.raises(WsdError, match="only once"):
        tag.main(["-", "-"])


def test_the_front_end_learns_and_numpy_runs_what_keras_trained(tmp_path, data_dir):
    flags = ["--train=sample", "--vectors=sample", "--embedding_size=12", "--components=6"]
    flags += ["--token_size=16", "--window_size=16", "--epochs=12", "--eval_steps=999"]
    result, task = frontend_train.train([*flags, "--learning_rate=0.01", f"--model_dir={tmp_path}"])
    front_end = FrontEnd(load_compact(tmp_path / "frontend.npz", "it"))
    dev = task.dev["sample_dev"]
    found = front_end.sentences([" ".join(s.words) for s in dev])
    hits = [
        g.targets[0][2:4] in [t[2:4] for t in s.targets] for g, s in zip(dev, found, strict=True)
    ]
    assert result["dev"]["recall_sample_dev"] == pytest.approx(100 * np.mean(hits))
    assert np.mean(hits) > 0.8
