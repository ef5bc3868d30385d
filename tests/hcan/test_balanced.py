"""The balanced model: its pieces, its export, and an ensemble as its teacher."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsd_tag
from common.glosses.labels import Labels, LabelSettings
from common.resources import load
from common.training import devices
from common.training.batching import Share
from common.training.settings import DeviceSettings
from experiments import label, training
from hcan.accurate.pretrained import Pretrained
from tests.tiny_encoders import KINDS, TEXTS, TRANSFORMERS_OUTPUTS, WIDTH
from wsd_tag.balanced.encoder import Encoder
from wsd_tag.balanced.pieces import Cutter, Pieces
from wsd_tag.glosses.candidates import ambiguous_only
from wsd_tag.glosses.portable import Text
from wsd_tag.loading import load_system
from wsd_tag.tagging.model import Model
from wsd_tag.tagging.parts import Part

pytest.importorskip("ctranslate2")
TEXT = "She went to the bank. They play bass by the river."


@pytest.mark.parametrize("kind", KINDS)
def test_the_exported_encoder_gives_the_states_that_transformers_does(encoders, kind):
    from hcan.balanced.export import encoder_files

    arrays = Pretrained(str(encoders[kind])).arrays()
    files = {name: content.tobytes() for name, content in encoder_files(arrays).items()}
    encoder = Encoder(files, Cutter(arrays["tokenizer"], 48), WIDTH)
    stored = np.load(TRANSFORMERS_OUTPUTS)
    numbers = [*range(len(TEXTS))] * 40  # enough for several batches
    ids = [stored[f"{kind}.{number}.ids"][1:-1] for number in numbers]
    expected = np.concatenate([stored[f"{kind}.{number}.states"][1:-1] for number in numbers])
    bounds = np.cumsum([0, *map(len, ids)])
    states = encoder.token_states(Pieces(np.concatenate(ids), np.arange(bounds[-1] + 1), bounds))
    np.testing.assert_allclose(states, expected, atol=0.15)  # they are of about size 1
    assert np.abs(states - expected).mean() < 0.02


@pytest.fixture(scope="module")
def cutter(encoders):
    return Cutter(Pretrained(str(encoders["bert"])).arrays()["tokenizer"], 12)


SENTENCES = st.tuples(st.lists(st.integers(0, 4), min_size=1, max_size=15), st.booleans())


@given(st.lists(SENTENCES, max_size=8))
def test_segments_fit_and_keep_documents_apart(cutter, sentences):
    tokens = np.array([token for own, _ in sentences for token in own], int)
    bounds = np.cumsum([0, *(len(own) for own, _ in sentences)])
    documents = np.cumsum([is_new for _, is_new in sentences])
    spellings = ["bank", "cat", "z" * 999, "\ud800", "\u0301"]
    _, token_bounds, segment_bounds = cutter.cut(Text(spellings, tokens, bounds, documents))

    assert len(token_bounds) == len(tokens) + 1
    assert all(np.diff(token_bounds) > 0)
    assert set(segment_bounds) <= set(token_bounds)
    assert all(0 < stop - start <= 10 for start, stop in itertools.pairwise(segment_bounds))
    for (_, is_new), (start, stop) in zip(
        sentences, itertools.pairwise(token_bounds[bounds]), strict=True
    ):
        assert start in segment_bounds or not is_new
        assert stop - start > 10 or not any(start < cut < stop for cut in segment_bounds)


@pytest.fixture(scope="module")
def home(tmp_path_factory, encoders):
    """Has an ensemble, its labels, and a student of those."""
    home = tmp_path_factory.mktemp("balanced")
    member = home / "member.cfg"
    member.write_text(
        f"--flagfile=frozen_sample\n--encoder={encoders['bert']}\n--gloss_encoder={encoders['bert']}"
    )
    (home / "other.cfg").write_text(f"--flagfile={member}\n--sense_size=6\n--seed=1")
    flags = ["--model=ensemble", "--train=sample", f"--members={member},{home}/other.cfg"]
    training.train(
        "ensemble", [*flags, "--max_steps=4", "--precision=float32", f"--model_dir={home}/pair"]
    )
    label.label([*student_flags(home), f"--teacher={home}/pair"])
    training.train("balanced", [*student_flags(home), *run_flags(home, encoders)])
    return home


def student_flags(home):
    return ["--flagfile=balanced_sample", "--precision=float32", f"--labels={home}/labels"]


def run_flags(home, encoders):
    return [f"--encoder={encoders['bert']}", "--epochs=3", f"--model_dir={home}/run"]


def test_an_ensemble_teaches_with_all_its_members(home):
    pair = load_system(home / "pair")
    widths = [member.sense_vectors().shape[1] for member in pair.members.values()]
    labels = Labels(LabelSettings(str(home / "labels"), shards=2))
    assert labels.senses().shape == (len(pair.candidates.synsets), sum(widths))
    assert len(set(widths)) == 2


def test_the_export_scores_as_the_model_that_keras_trained(home, encoders):
    flags = [*student_flags(home), *run_flags(home, encoders), "--noexamples"]
    inputs = training.inputs_of("balanced", training.arguments_of("balanced", flags))
    job = inputs.make_job(devices.connect(DeviceSettings("float32")))
    for block in job.model.blocks:  # so that the export must take the model's own weights
        block.parts["expand"].assign(block.parts["expand"] * 0.5)
    _, exported = job.current_system().scores(ambiguous_only(job._task.train, job._task.inventory))

    rows = job._batches._rows
    numbers, _ = rows.batch(job._batches.schedule.rows(0, Share()).rows)
    batch = job.batch_of(0)
    in_corpus = numbers < len(exported)
    trained = job.model(batch)["scores"].numpy()[in_corpus]
    assert in_corpus.sum() > 3
    assert trained[batch["is_sense"][in_corpus]].std() > 0.3
    np.testing.assert_allclose(exported[numbers[in_corpus], : trained.shape[1]], trained, atol=0.08)


def test_raw_text_and_a_corpus_get_the_same_probabilities_in_any_thread(home):
    tagger = wsd_tag.load(home / "run")
    sentence = load.corpus("sample_test").value[0]
    [expected] = tagger.system.rank([sentence]).probabilities
    text = " ".join(sentence.words)
    with ThreadPoolExecutor(3) as pool:
        for [word] in pool.map(tagger.tag, [text] * 6):
            assert word.probability == pytest.approx(expected.max(), abs=1e-5)
    assert [*tagger.tag_many(["", "?", text])] == [[], [], [word]]
    assert tagger.tag("") == []


def test_a_front_end_learns_to_read_its_states(home, tmp_path):
    flags = ["--flagfile=frontend_sample", f"--states={home}/run", f"--model_dir={tmp_path}"]
    training.train("frontend", flags)
    model = Model(load_system(home / "run"), tmp_path / "frontend.npz")
    [words] = model.words([[Part(TEXT)]])
    assert [word.text for word in words] == ["bank", "play", "bass"]

    listing = model.front_end.listing([TEXT])
    states = model.reader.encoded(listing.tokens).states
    usual, confused = (model.front_end.choice(listing, states=own) for own in (states, -states))
    assert np.abs(usual._scores - confused._scores).max() > 0.1


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_it_tags_and_exits_in_a_forked_child_and_needs_no_tensorflow(home):
    script = f"""if True:
        import os, sys, wsd_tag
        tagger = wsd_tag.load({str(home / "run")!r})
        words = tagger.tag({TEXT!r})
        if os.fork():
            print(os.wait()[1], "tensorflow" in sys.modules)
        else:
            print(tagger.tag({TEXT!r}) == words != [])
            del tagger
    """
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"True\n0 False\n"
