import gzip
import itertools
import unicodedata

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from common.corpora.task import TaskSettings, load_task
from common.resources import catalog, load, store
from common.text.overlap import LiteralFilter, OverlapFilter
from common.text.sources import text_sources
from common.text.spool import token_stream
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence
from wsd_tag.tokens import split_sentences, tokenize


def sentence(text):
    return Sentence("d", tuple(text.split()), (), ())


def stream_of(*names, protected=(), limit=0, encoding="utf-8"):
    task = load_task(TaskSettings(train="sample"))
    sources = text_sources(list(map(str, names)), task, encoding)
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


@given(st.lists(st.integers(1, 5), min_size=12, max_size=12), st.integers(1, 6))
def test_text_in_blocks_is_filtered_as_it_is_whole(lengths, block_size):
    words = iter(f"w{number}" for number in range(60))
    sentences = [[next(words) for _ in range(length)] for length in lengths]
    shared = [f"w{number}" for number in range(2, 12)]
    overlap = OverlapFilter([sentence(" ".join(["x", *shared]))])
    blocks = list(overlap.clean_blocks(itertools.batched(sentences, block_size, strict=False)))
    expected = [tokens for tokens in sentences if not set(tokens) & set(shared)]
    assert [tokens for block in blocks for tokens in block.kept] == expected
    assert sum(block.dropped for block in blocks) == len(sentences) - len(expected)


def test_a_run_across_two_reads_is_dropped_except_from_a_format_1_stream(tmp_path):
    lines = ["filler"] * 2047 + ["one two three four five", "six seven eight nine ten", "end"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    protected = [sentence(f"Zero {lines[2047]} {lines[2048]}")]
    stream = stream_of(tmp_path, protected=protected)
    assert (stream.words, stream.size, stream.dropped) == (["", "filler", "end"], 2048, 2)
    literal = token_stream(text_sources([str(tmp_path)], None), LiteralFilter(protected))
    assert sentences_in(literal) == lines


def full_width(text):
    return "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text)


DISGUISES = {
    "ligatures": lambda text: text.replace("fi", "ﬁ"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "no accents": lambda text: text.replace("é", "e").replace("ï", "i"),
    "capitals": str.upper,
    "full width": full_width,
    "apostrophes": lambda text: text.replace("'", "ʼ"),
    **{
        f"U+{ord(mark):04X}": lambda text, mark=mark: text.replace("n", mark + "n")
        for mark in "\u00ad\u200b\u200d\u2060\ufeff\ufe0f\u3164"
    },
}


@pytest.mark.parametrize("name", DISGUISES)
def test_overlap_is_found_through_any_spelling_on_either_side(name):
    short = "The naïve owner's fiancée didn't sign."
    long = "Our café owner finally paid the firm's fine into the bank on Friday"
    kept = "Nobody finds this one."
    for ours, theirs in ((str, DISGUISES[name]), (DISGUISES[name], str)):
        overlap = OverlapFilter([sentence(ours(short)), sentence(ours(long))])
        lines = [f"{short} Yes.", kept, f"They say that {long} at noon."]
        tokens = [s for line in lines for s in split_sentences(tokenize(theirs(line)))]
        left = [s for s in overlap.clean(tokens) if s != ["yes", "."]]
        assert left == [tokenize(theirs(kept))]


def test_a_stream_gives_its_sentences_back_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("common.text.stream._BLOCK", 4)
    (tmp_path / "a.txt").write_text("a b c d e f g h i j. k l.")
    found = {" ".join(s) for block in stream_of(tmp_path).sentences() for s in block}
    assert {"a b c d e f g h i j .", "k l ."} <= found
    (tmp_path / "a.txt").write_text("a b c. d e f. g h i. j k l.")
    overlap = OverlapFilter([sentence("b c d e f g h i j k")])
    assert any(overlap.clean(block) != block for block in stream_of(tmp_path).sentences())


@pytest.mark.parametrize("root", ["local", "ram://texts"])
def test_a_folder_that_exists_is_not_a_pattern(tmp_path, root):
    root = str(tmp_path) if root == "local" else root
    for folder, text in {"a[2]": "mine", "a2": "other", "a[2]/.hidden": "copy"}.items():
        tf.io.gfile.makedirs(f"{root}/{folder}")
        with tf.io.gfile.GFile(f"{root}/{folder}/x.txt", "w") as file:
            file.write(text)
    for name in ("a[2]", "a[2]/x.txt", "a[2]/*.txt", "a[2]/*"):
        assert sentences_in(stream_of(f"{root}/{name}")) == ["mine"]
    assert sentences_in(stream_of(f"{root}/a[0-9]/*.txt")) == ["other"]
    with pytest.raises(WsdError, match="no such text file"):
        stream_of(f"{root}/a[2]/*.md")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_other_encodings_are_refused_by_their_line_or_named(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("Crème\nbrûlée", encoding=encoding)
    if encoding != "utf-16":
        with pytest.raises(WsdError, match=r"a\.txt, line 1: not UTF-8 .* --encoding="):
            stream_of(tmp_path / "a.txt")
    assert sentences_in(stream_of(tmp_path / "a.txt", encoding=encoding)) == ["crème", "brûlée"]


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
    with pytest.raises(WsdError, match=f"a.txt.*: {cause}"):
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
