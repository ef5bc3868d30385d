import keras
import numpy as np

from common.resources import load
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.settings import FofeSettings
from tests.fofe_wsd.plain import plain_codes
from tests.named_weights import weights_of
from wsd_tag.instances import encode
from wsd_tag.records import Sentence, Target
from wsd_tag.vocabulary import Vocabulary


def test_embeddings_equal_a_plain_network_whatever_the_company():
    rng = np.random.default_rng(0)
    vocabulary, inventory = Vocabulary("abcdef"), load.inventory("sample").value
    sentences = []
    for length in [*rng.integers(1, 30, 220), 300]:
        words = tuple(rng.choice([*"abcdef", "a_b", "c_d_e"], length))
        targets = tuple(Target("", i, "bank", "n") for i in range(length) if rng.random() < 0.6)
        sentences.append(Sentence("d", words, (), targets))
    settings = FofeSettings(
        embedding_size=4, order=2, window=9, hidden_sizes=(11, 7), projection=True
    )
    embedder = Embedder(settings, vocabulary, rng.normal(size=(8, 4)), "float32")
    w = weights_of(embedder.encoder)

    def vectors(words):
        return w["embedding.table"][vocabulary.ids(p for word in words for p in word.split("_"))]

    expected = []
    for sentence in sentences:
        for target in sentence.targets:
            left, right = sentence.words[: target.position], sentence.words[target.position + 1 :]
            x = plain_codes(vectors(left), vectors(right), [0.7], 2, 9, 4)
            for name in ("hidden_0", "hidden_1"):
                x = np.maximum(0, x @ w[f"{name}.kernel"] + w[f"{name}.bias"])
            expected.append(x @ w["projection.kernel"] + w["projection.bias"])
    instances = encode(sentences, vocabulary, inventory)
    for chosen in (np.arange(len(expected)), np.arange(3, len(expected), 17)):
        actual = embedder.embed(instances, chosen)
        np.testing.assert_allclose(actual, np.array(expected)[chosen], atol=1e-4)


def test_the_lstm_encoder_equals_kerass_on_the_blanked_sentence():
    rng = np.random.default_rng(0)
    vocabulary, inventory = Vocabulary("abcdef"), load.inventory("sample").value
    sentences = [
        Sentence("d", tuple(rng.choice([*"abcdef", "a_b"], n)), (), (Target("", at, "bank", "n"),))
        for n, at in [(1, 0), (5, 0), (5, 4), (12, 6), (3, 1)]
    ]
    settings = FofeSettings(encoder="lstm", embedding_size=4, window=3, hidden_sizes=(5,))
    table = rng.normal(size=(8, 4))
    embedder = Embedder(settings, vocabulary, table, "float32")
    stock = keras.layers.LSTM(5)
    stock.build((1, None, 4))
    stock.set_weights(embedder.encoder.reader.get_weights())
    instances = encode(sentences, vocabulary, inventory)
    actual = embedder.embed(instances, np.arange(5))
    for row, sentence in zip(actual, sentences, strict=True):
        words, at = sentence.words, sentence.targets[0].position
        left, right = (list("".join(w).replace("_", "")) for w in (words[:at], words[at + 1 :]))
        ids = vocabulary.ids([*left[-3:], "<pad>", *right[:3]])
        np.testing.assert_allclose(row, stock(table[ids][None])[0], atol=1e-5)

    rows = {"tokens": [[2, 3, 4, 5]], "sentences": [[0, 1, 1, 1]], "first": [[0, 2]]}
    rows = {name: np.int32(value) for name, value in (rows | {"last": rows["first"]}).items()}
    for static in (False, True):
        actual = embedder.encoder(embedder.encoder.inputs(rows, 3, static))
        for row, ids in zip(actual, ([0], [3, 0, 5]), strict=True):
            np.testing.assert_allclose(row, stock(table[ids][None])[0], atol=1e-5)
