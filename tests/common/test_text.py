import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.corpora.records import Sentence
from common.corpora.task import TaskSettings, load_task
from common.errors import WsdError
from common.resources import catalog, load, store
from common.text.overlap import OverlapFilter
from common.text.sources import text_sources
from common.text.spool import token_stream
from common.text.tokens import split_sentences, tokenize


def sentence(text):
    return Sentence("d", tuple(text.split()), (), ())


def stream_of(*names, protected=(), limit=0):
    sources = text_sources(list(map(str, names)), load_task(TaskSettings(train="sample")))
    return token_stream(sources, OverlapFilter(protected), limit)


def sentences_in(stream):
    [ids] = stream.read(np.array([0]), stream.size)
    return "".join(("\n" if id < 0 else " ") + stream.words[abs(id)] for id in ids).split("\n")[1:]


def test_raw_and_treebank_text_tokenise_alike():
    raw = "“Mr. O’Neil doesn’t own the U.S. change-ringing firm’s 1,000.5 (old) bells.”"
    treebank = "`` Mr. O'Neil does n't own the U.S. change_ringing firm 's 1,000.5 "
    treebank += "-LRB- old -RRB- bells . ''"
    assert tokenize(raw) == tokenize(treebank)
    assert tokenize(raw)[5:12] == ["does", "n't", "own", "the", "u.s.", "change", "ringing"]


@given(st.text())
def test_splitting_loses_no_token(text):
    tokens = tokenize(text)
    assert all(token.split() == [token] for token in tokens)
    parts = split_sentences(tokens)
    assert all(parts)
    assert [token for part in parts for token in part] == tokens


def test_overlap_is_found_across_tokenisations_and_line_breaks():
    protected = [
        sentence("He did n't say , `` one two three four five six seven ''"),
        sentence("Go home ."),
    ]
    lines = [
        "Well he DIDN'T say: one two three",
        "four five six, at all.",
        "Kept here.",
        "Go home!",
        "did n't say one two three four five six only nine",
    ]
    tokens = [tokenize(line) for line in lines]
    assert OverlapFilter(protected).clean(tokens) == [tokens[2], tokens[4]]


def test_files_globs_and_gzip(tmp_path):
    (tmp_path / "a.txt").write_bytes('\ufeffOne "two." Three\r\n\r\nsecret words\r\n'.encode())
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"one more"))
    stream = stream_of(tmp_path / "*.txt*", protected=[sentence("Secret words")])
    assert sentences_in(stream) == ['one " two . "', "three", "one more"]
    assert (stream.counts[stream.words.index("one")], stream.dropped) == (2, 1)
    assert stream.read(np.array([-2, stream.size - 1]), 3).tolist() == [[0, 0, -1], [6, 0, 0]]
    assert stream_of(tmp_path, limit=3).size == 3
    (tmp_path / "a.txt").write_text("edited")
    assert sentences_in(stream_of(tmp_path / "a.txt")) == ["edited"]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"caf\xe9", "not UTF-8"), (b" \n", "holds no usable")]
)
def test_bad_text(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(WsdError, match=f"a.txt: {cause}"):
        stream_of(tmp_path / "a.txt")


def test_corpora_with_test_documents_are_refused():
    with pytest.raises(WsdError, match="evaluation sets"):
        stream_of("nltk:treebank")


def test_the_real_lm1b_builder(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds

    files = {
        "training-monolingual.tokenized.shuffled/news.en-00001-of-00100": "Shares rose .\n",
        "heldout-monolingual.tokenized.shuffled/news.en.heldout-00000-of-00050": "Not this .\n",
    }
    for name, text in files.items():
        path = tmp_path / "1-billion-word-language-modeling-benchmark-r13output" / name
        path.parent.mkdir(parents=True)
        path.write_text(text)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(tfds.download.DownloadManager, "download_and_extract", lambda *_: tmp_path)
    assert sentences_in(stream_of("tfds:lm1b")) == ["shares rose ."]
    with pytest.raises(WsdError, match="tfds:no_such_set"):
        stream_of("tfds:no_such_set")


def test_browns_test_document_is_left_out_and_would_be_caught(real_data, monkeypatch):
    real_data("brown", "evaluation")
    assert (store.folder("brown") / "cl23").exists()
    overlap = OverlapFilter(load.corpus("ALL").value)
    monkeypatch.setitem(
        catalog.TEXT_CORPORA, "brown", catalog.TEXT_CORPORA["brown"]._replace(files="cl23")
    )

    def read():
        [source] = text_sources(["nltk:brown"], None)
        return [
            t for line in source.dataset().as_numpy_iterator() if (t := tokenize(line.decode()))
        ]

    assert read() == []
    monkeypatch.setattr(catalog, "TEST_DOCUMENTS", ())
    lines = read()
    assert len(overlap.clean(lines)) < 0.2 * len(lines)
