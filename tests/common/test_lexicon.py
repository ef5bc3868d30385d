import gzip
import json
import zipfile

import msgpack
import numpy as np
import pytest

from common.formats.labels import resolve_labels
from common.lexicon.spacy_files import spacy_key
from common.lexicon.vectors import read_vectors
from common.resources import load, store
from tests.loopback import wheel
from wsd_tag.errors import WsdError
from wsd_tag.instances import encode
from wsd_tag.records import Sentence, Target, key_pos
from wsd_tag.vocabulary import UNKNOWN, Vocabulary


@pytest.mark.parametrize(
    "text",
    [
        "The 9 9\nthe 1 2\nParis 3 4\n",
        "\ufeff3 2\r\nThe 9 9 \r\n\r\nthe\t1\t2\r\n. . . 5 5\r\nParis 3 4",
        "  the 1 2\r  7 7\r\ufeffParis 3 4\r",
    ],
)
def test_glove_text_and_zip(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.write(tmp_path / "v.txt", "v.txt")
        archive.writestr("__MACOSX/._v.txt", "")
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(text.encode()))
    for name in ("v.txt", "v.zip", "v.txt.gz"):
        vectors = read_vectors(tmp_path / name)
        assert vectors.words == ["the", "paris"]
        assert vectors.table(["paris", "absent", "the"]).tolist() == [[3, 4], [0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a 1 2\nb 1\n", "line 2: 1 numbers, not 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2: 3 numbers, not 2"),
        (b"a 1 x\n", "line 1: could not convert"),
        (b"a 1 nan\n", "line 1: a value is NaN"),
        (b"\n", "holds no word vectors"),
        (b"a 1 2\ncaf\xe9 1 2\n", "line 2: not UTF-8"),
        (b"a,1,2\n", "line 1: expected a word and its numbers"),
        (b"a 1 2 3\n", "have 3 dimensions, but --embedding_size=2"),
    ],
)
def test_bad_vectors(tmp_path, content, cause):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(WsdError, match=f"v.txt.*{cause}"):
        load.vectors(str(tmp_path / "v.txt"), 2)


def test_spacy_folder(tmp_path):
    coffee = 3197928453018144401  # spaCy's documented hash of "coffee"
    vocab = tmp_path / "model" / "vocab"
    vocab.mkdir(parents=True)
    (vocab / "key2row").write_bytes(msgpack.packb({coffee: 1, spacy_key("Espresso-bar"): 0}))
    (vocab / "strings.json").write_text(json.dumps(["Espresso-bar", "coffee", "unused"]))
    with (vocab / "vectors").open("wb") as file:
        np.save(file, np.array([[1, 2], [3, 4]], np.float32))
    vectors = read_vectors(tmp_path)
    assert (vectors.words, vectors.matrix.tolist()) == (
        ["coffee", "espresso-bar"],
        [[3, 4], [1, 2]],
    )


def test_spacy_wheel_and_a_folder_of_two_models(tmp_path):
    path = tmp_path / "model[1].whl"
    path.write_bytes(wheel({"Tea": [1, 2], "milk": [3, 4]}))
    assert read_vectors(path).table(["milk", "tea"]).tolist() == [[3, 4], [1, 2]]
    with zipfile.ZipFile(path) as archive:
        for name in ("a[1]", "a1"):
            archive.extractall(tmp_path / name)
    assert read_vectors(tmp_path / "a[1]").words == ["tea", "milk"]
    with pytest.raises(WsdError, match="holds 2 spaCy models"):
        read_vectors(tmp_path)


def test_a_multiword_target_spans_its_tokens():
    inventory = load.inventory("sample").value
    targets = (Target("a", 1, "take_place", "v"), Target("b", 2, "zorble", "v"))
    sentence = Sentence("d", ("It", "took_place", "zorbling"), ("",) * 3, targets)
    instances = encode([sentence, sentence], Vocabulary(["it", "took", "place"]), inventory)
    assert instances.tokens.tolist() == [2, 3, 4, UNKNOWN] * 2
    spans = np.stack([instances.start, instances.first, instances.last, instances.end], 1)
    assert spans.tolist() == [[0, 1, 2, 4], [4, 5, 6, 8]]


def test_labels_of_another_wordnet_are_refused_with_their_share():
    keys = ("bank%1:14:00::", "bank%1:99:00::")
    targets = tuple(Target(f"t{i}", 0, "bank", "n", (key,)) for i, key in enumerate(keys))
    with pytest.raises(WsdError, match=r"mine.xml: 1 of 2 keys \(50.0%\).*another WordNet"):
        resolve_labels(
            [Sentence("d", ("bank",), ("",), targets)], load.inventory("sample").value, "mine.xml"
        )


@pytest.mark.parametrize(
    ("key", "offset"),
    [
        ("first%5:00:00:ordinal:00", 2202047),
        ("first%3:00:00:ordinal:00", 2202047),
        ("previous%5:00:00:preceding(a):00", 127137),
        ("km/h%1:28:00::", 15279767),
        ("achilles'_heel%1:07:00::", 5042468),
    ],
)
def test_keys_as_corpora_spell_them(real_data, key, offset):
    real_data("wordnet")
    wordnet = load.inventory("wordnet").value
    sense = wordnet.find(key.partition("%")[0], key_pos(key), key)
    assert wordnet.synset(wordnet.synset_number(sense)).offset == offset


def test_wordnet_agrees_with_nltk(real_data, monkeypatch):
    real_data("wordnet")
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    ours = load.inventory("wordnet").value
    assert (len(ours.keys), len(ours.word_starts) - 1) == (206_941, 155_287)
    monkeypatch.setattr(nltk.data, "path", [str(store.data_dir())])
    monkeypatch.setattr(WordNetCorpusReader, "map_wn", lambda *_: None)
    with pytest.warns(UserWarning, match="multilingual"):
        theirs = WordNetCorpusReader(str(store.folder("wordnet")), None)
    synsets = list(ours.synsets())
    assert len(synsets) == 117_659
    offsets = {lemma.key(): s.offset() for s in theirs.all_synsets() for lemma in s.lemmas()}
    differing = [
        key
        for sense, key in enumerate(ours.keys)
        if synsets[ours.synset_number(sense)].offset
        != (offsets.get(key) or theirs.synset_from_sense_key(key).offset())
    ]
    assert not differing
    for lemma, pos in (("bank", "n"), ("play", "v"), ("amazing", "a"), ("well", "r")):
        own = [synsets[ours.synset_number(sense)] for sense in ours.senses(lemma, pos)]
        for mine, other in zip(own, theirs.synsets(lemma, pos), strict=False):
            assert (mine.offset, mine.definition) == (
                other.offset(),
                other.definition().partition("; ;")[0],
            )
            assert (list(mine.examples), list(mine.lemmas)) == (
                other.examples(),
                other.lemma_names(),
            )
            hypernyms = {synsets[n].offset for symbol, n in mine.relations if symbol == "@"}
            assert hypernyms == {hypernym.offset() for hypernym in other.hypernyms()}
