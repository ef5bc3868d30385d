"""The model over a transformer, on tiny random encoders in Hugging Face's format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.formats.keys import read_keys
from common.resources import load
from common.training.folder import RunFolder
from experiments import hcan_train, predict
from hcan.accurate.frozen import FrozenEncoder
from hcan.accurate.packer import Packer
from hcan.accurate.pretrained import Pretrained
from hcan.accurate.settings import AccurateSettings
from hcan.accurate.transformer import Block, attention_bias
from tests.tiny_encoders import WIDTH
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, Target

FORMAT_1 = Path(__file__).parents[1] / "experiments/format1"
ENSEMBLE_FILES = ["run.json", "weights.npz", "answers.key.gz", "result.json"]  # as they are written


@pytest.fixture(scope="module")
def tokenizer(encoders):
    return np.fromfile(encoders["roberta"] / "tokenizer.json", np.uint8)


def test_a_top_layer_gives_single_pieces_their_usual_states(encoders):
    block = Block(Pretrained(str(encoders["bert"])).arrays(), 0)
    states = np.float32(np.random.default_rng(0).normal(size=(10, WIDTH)))
    bias, at = attention_bias(np.array([[1, 1, 1, 2, 2], [3] * 5]), "float32"), np.int32([1, 4, 8])
    expected = block(states, bias).numpy()[at]
    np.testing.assert_allclose(block(states, bias, spans=(at, at)), expected, atol=1e-5)


WORDS = st.lists(st.sampled_from(["bank", "took_place", ",", "é", "", "x" * 99]), max_size=30)


@given(
    st.lists(st.tuples(st.sampled_from("ab"), WORDS), max_size=6), st.booleans(), st.integers(8, 40)
)
def test_each_target_gets_its_own_pieces_within_one_segment(tokenizer, texts, neighbours, length):
    sentences = [
        Sentence(name, tuple(words), (), tuple(Target("", i, "", "") for i in range(len(words))))
        for name, words in texts
    ]
    packer, words = Packer(tokenizer, length), [word for _, own in texts for word in own]
    rows = packer.targets(sentences, neighbours)
    assert sorted(rows.numbers) == list(range(len(words)))
    for first, last, number in zip(rows.first, rows.last, rows.numbers, strict=True):
        word = words[number]
        assert list(rows.pieces.ravel()[first : last + 1]) == packer._cut(word, word != ",")
        assert len(set(rows.segments.ravel()[first - 1 : last + 2])) == 1


def test_corpus_punctuation_is_set_as_in_running_text(tokenizer):
    words = ("He", "said", ",", "``", "do", "n't", "''", "-LRB-", '"', "took_place", '"', "-RRB-")
    packer = Packer(tokenizer, 64)
    rows = packer.targets([Sentence("d", words, (), (Target("", 0, "", ""),))], True)
    text = packer._tokenizer.decode(rows.pieces[0].tolist())
    assert text == ' He said, "don\'t" ("took place")'


@pytest.fixture
def train(encoders, data_dir):
    def train(folder, *flags):
        names = [f"--encoder={encoders['roberta']}", f"--gloss_encoder={encoders['bert']}"]
        flags = ["--flagfile=accurate_sample", *names, "--precision=float32", *flags]
        return hcan_train.train([*flags, f"--model_dir={folder}"])[0]

    return train


def test_a_run_learns_stands_alone_and_shares_its_frozen_states(
    train, tmp_path, data_dir, monkeypatch
):
    train(tmp_path / "run", "--dropout=0", "--epochs=60")
    run = shutil.move(tmp_path / "run", tmp_path / "moved")
    system, corpus = predict.load_system(str(run), "float32"), load.corpus("sample").value
    assert system.predict(load.corpus("sample_test").value) == read_keys(run / "answers.key.gz")
    system.calibration = np.array([1, 0, 0])
    answers = system.predict(corpus)
    assert np.mean([answers[t.id] == t.senses for s in corpus for t in s.targets]) > 0.9
    assert system.predict([]) == {}

    monkeypatch.setattr(FrozenEncoder, "_run", None)
    train(tmp_path / "again", "--hidden_size=7", "--max_steps=0")


def test_several_corpora_keep_their_labels_and_share_their_frozen_states(
    train, tmp_path, monkeypatch
):
    second = tmp_path / "second.jsonl"
    lines = [("A bank of mud.", "bank%1:17:01::"), ("A bank of cash.", "bank%1:14:00::")]
    records = [{"text": text, "span": [2, 6], "sense": sense} for text, sense in lines]
    second.write_text("\n".join(map(json.dumps, records)))
    flags = [f"--train=sample,{second}", "--dropout=0", "--epochs=60"]
    train(tmp_path / "both", *flags)
    system, corpus = predict.load_system(tmp_path / "both", "float32"), load.corpus(str(second))
    assert list(system.predict(corpus.value).values()) == [(sense,) for _, sense in lines]

    monkeypatch.setattr(FrozenEncoder, "_run", None)
    train(tmp_path / "first", "--max_steps=0")


def test_a_run_that_resumes_after_its_last_step_is_scored_with_its_calibration(train, tmp_path):
    unbroken = train(tmp_path / "run", "--max_steps=3")
    (tmp_path / "run/result.json").unlink()
    resumed = train(tmp_path / "run", "--max_steps=3")
    assert resumed["calibration_error"] == unbroken["calibration_error"]


class KilledError(Exception):
    pass


def kill_before_writing(patch, path):
    write = RunFolder.write

    def write_or_die(folder, name, content):
        if folder.file(name) == str(path):
            raise KilledError
        write(folder, name, content)

    patch.setattr(RunFolder, "write", write_or_die)


def test_a_resumed_run_reads_its_own_encoder_and_glosses(train, tmp_path, monkeypatch):
    """An early release left RoBERTa's token-type vector out of the positions that it stored."""
    arrays = Pretrained.arrays

    def other_arrays(self, layers=0):
        usual = arrays(self, layers)
        return usual | {"positions": usual["positions"] + np.float16(np.arange(WIDTH) % 2)}

    with monkeypatch.context() as patch:
        patch.setattr(Pretrained, "arrays", other_arrays)
        train(tmp_path / "unbroken", "--max_steps=2")
        kill_before_writing(patch, tmp_path / "run/weights.npz")
        with pytest.raises(KilledError):
            train(tmp_path / "run", "--max_steps=2")
    train(tmp_path / "run", "--max_steps=2")
    expected, actual = (np.load(tmp_path / name / "weights.npz") for name in ("unbroken", "run"))
    np.testing.assert_equal(dict(actual), dict(expected))


def test_a_bad_encoder_is_one_line(train, encoders, tmp_path):
    with pytest.raises(WsdError, match="has 2 layers, not 5"):
        train(tmp_path / "run", "--layers=5")
    with pytest.raises(WsdError, match=r"config\.json: No such file"):
        train(tmp_path / "run", f"--encoder={tmp_path}")
    with pytest.raises(WsdError, match="no such folder"):
        train(tmp_path / "run", f"--encoder={tmp_path}/absent")


@pytest.fixture
def members(encoders, tmp_path):
    for kind, folder in encoders.items():
        flags = [f"--encoder={folder}", f"--gloss_encoder={folder}", "--held_out=0.4"]
        (tmp_path / f"{kind}.cfg").write_text("\n".join(["--flagfile=accurate_sample", *flags]))
    return f"--members={tmp_path}/bert.cfg,{tmp_path}/roberta.cfg"


def test_an_ensemble_calibrates_its_members_mean_and_stands_alone(members, tmp_path, data_dir):
    flags = ["--model=ensemble", members, "--train=sample", "--max_steps=3", "--precision=float32"]
    result = hcan_train.train([*flags, f"--model_dir={tmp_path / 'run'}"])[0]
    run = shutil.move(tmp_path / "run", tmp_path / "moved")
    system, test = predict.load_system(str(run), "float32"), load.corpus("sample_test").value
    assert system.predict(test) == read_keys(run / "answers.key.gz")
    assert system.calibration.tolist() != [1, 0, 0]
    first, second = (member.scores(test)[1] for member in system.members.values())
    assert not np.allclose(first, second)
    np.testing.assert_allclose(system.scores(test)[1], (first + second) / 2, atol=1e-5)
    stored = [RunFolder(path).manifest() for path in (run, run / "members" / "bert")]
    assert stored[0]["settings"]["held_out"] == stored[1]["settings"]["held_out"] != 0.4

    flags.append(f"--model_dir={run}")
    assert hcan_train.train(flags)[0] == result
    for change, cause in {
        "--seed=1": "--seed was 0",
        f"--members={tmp_path}/bert.cfg": "--members was",
        "--members=accurate_base,accurate_base": "the same name",
        "--members=hcan_sample": "lacks --model=accurate",
    }.items():
        with pytest.raises(WsdError, match=cause):
            hcan_train.train([*flags, change])


@pytest.mark.parametrize("unwritten", range(len(ENSEMBLE_FILES)), ids=ENSEMBLE_FILES)
def test_an_ensemble_resumes_from_a_kill_before_any_of_its_files(tmp_path, monkeypatch, unwritten):
    pytest.importorskip("tokenizers")
    monkeypatch.chdir(FORMAT_1)
    run = shutil.copytree("ensemble/members", tmp_path / "run/members").parent
    flags = ["--flagfile=flags/ensemble.cfg", "--precision=float32", f"--model_dir={run}"]
    with monkeypatch.context() as patch:
        kill_before_writing(patch, run / ENSEMBLE_FILES[unwritten])
        with pytest.raises(KilledError):
            hcan_train.train(flags)
    assert [name for name in ENSEMBLE_FILES if (run / name).exists()] == ENSEMBLE_FILES[:unwritten]
    if ENSEMBLE_FILES[unwritten] == "weights.npz":
        with pytest.raises(WsdError, match="training is unfinished"):
            predict.load_system(run)
    result = hcan_train.train(flags)[0]
    unbroken = RunFolder("ensemble", writable=False).read_json("result.json")
    assert result["dev"] == pytest.approx(unbroken["dev"], abs=1e-3)
    assert read_keys(run / "answers.key.gz") == read_keys(Path("ensemble/answers.key.gz"))


def test_a_name_on_a_hub_is_stored_as_it_was_given(tmp_path):
    stored = RunFolder(tmp_path / "run").stored_values([AccurateSettings(encoder=str(tmp_path))])
    assert (stored["encoder"], stored["gloss_encoder"]) == ("..", AccurateSettings.gloss_encoder)
