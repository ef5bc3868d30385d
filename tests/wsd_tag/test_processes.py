"""The shipped tagger and its words among threads and processes."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fofe_wsd
from wsd_tag.loading import load_shipped
from wsd_tag.tagging.synsets import nltk_wordnet
from wsd_tag.tagging.tagger import Tagger

TEXT = "She paid the money into the bank."


def blas_threads():
    """NumPy's own, as SciPy may bring a second library."""
    libraries = [info for info in threadpool_info() if info["user_api"] == "blas"]
    own = [info for info in libraries if "numpy" in info["filepath"]]
    return (own or libraries)[0]["num_threads"]


class Paused:
    """The shipped model, which waits to be let go each time that it is asked."""

    def __init__(self, stateless):
        self.system, self.stateless = load_shipped("fast"), stateless
        self.inventory = self.system.inventory
        self.entered, self.go = threading.Event(), threading.Event()

    def rank(self, sentences):
        self.entered.set()
        assert self.go.wait(60)
        return self.system.rank(sentences)


def test_a_word_is_small_and_plain(tagger):
    word = tagger.tag_span(TEXT * 50, np.int64(28), np.int64(32))
    pickled = pickle.dumps(word)
    assert len(pickled) < 400 + 40 * len(word.alternatives)
    assert b"numpy" not in pickled
    copy = pickle.loads(pickled)
    assert (copy, copy.alternatives) == (word, word.alternatives)
    assert pickle.loads(pickle.dumps(word.alternatives)) == word.alternatives

    fields = word.to_dict()
    assert json.loads(json.dumps(fields)) == fields
    assert (fields["text"], fields["start"], fields["offset"]) == ("bank", 28, 8420278)
    assert fields["alternatives"][0].items() < fields.items()
    assert len(fields["alternatives"]) == 10


def test_a_new_process_reads_a_word_without_the_model(tagger):
    script = """if True:
        import json, pickle, sys
        fields = pickle.load(sys.stdin.buffer).to_dict()
        print(json.dumps([fields, [*{"fofe_wsd", "scipy", "tensorflow"} & {*sys.modules}]]))
    """
    word = tagger.tag(TEXT)[-1]
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(word))
    assert json.loads(output) == [word.to_dict(), []]


def test_a_spawned_worker_takes_a_taggers_method(tagger):
    assert len(pickle.dumps(tagger.tag)) < 400
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(tagger.tag, [TEXT] * 3).get(120) == [tagger.tag(TEXT)] * 3
    with pytest.raises(TypeError, match="came from load"):
        pickle.dumps(Tagger(tagger.system))


def test_short_texts_use_one_blas_thread_until_the_last_is_done():
    models = [Paused(stateless=True), Paused(stateless=True)]
    original = blas_threads()
    if original == 1:
        pytest.skip("BLAS has one thread anyway")
    with ThreadPoolExecutor(2) as pool:
        results = []
        for model in models:
            results.append(pool.submit(Tagger(model).tag, TEXT))
            assert model.entered.wait(60)
        counts = []
        for model, result in zip(models, results, strict=True):  # the first in is the first out
            counts.append(blas_threads())
            model.go.set()
            result.result()
        assert [*counts, blas_threads()] == [1, 1, original]
        with threadpool_limits(1, "blas"):  # the application is still in control
            assert blas_threads() == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("copies", [1, 9])
def test_a_child_tags_though_it_was_forked_while_a_thread_did(tagger, monkeypatch, copies):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 100)
    monkeypatch.setattr("wsd_tag.tagging.jobs.THREADS", 2)
    text, model = f"{TEXT} " * copies, Paused(stateless=False)
    paused, expected, threads = Tagger(model), tagger.tag(text), blas_threads()

    def in_child():
        model.go = threading.Event()
        model.go.set()
        assert (paused.tag(text), blas_threads()) == (expected, threads)

    with ThreadPoolExecutor(1) as pool:
        in_thread = pool.submit(paused.tag, text)
        assert model.entered.wait(60)
        threading.Timer(0.1, model.go.set).start()
        child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
        child.start()
        child.join(60)
        assert (child.exitcode, in_thread.result()) == (0, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_leaves_its_parents_place_in_wordnets_files(tagger, real_data):
    real_data("wordnet")
    assert tagger.tag(TEXT)[-1].synset.offset() == 8420278
    descriptor = nltk_wordnet()._data_file("n").stream.fileno()
    place = os.lseek(descriptor, 0, os.SEEK_CUR)

    def in_child():
        assert fofe_wsd.lesk(["an", "aardvark"], "aardvark").name() == "aardvark.n.01"

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert (child.exitcode, os.lseek(descriptor, 0, os.SEEK_CUR)) == (0, place)
