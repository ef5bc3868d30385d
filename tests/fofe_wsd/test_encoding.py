import keras
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from common.resources import load
from common.training.weights import weight_arrays
from fofe_wsd.encoding import Fofe
from fofe_wsd.paper.embedder import Embedder
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.instances import encode
from wsd_tag.records import Sentence, Target
from wsd_tag.vocabulary import Vocabulary


def plain_codes(left, right, alphas, order, window, width):
    """Section 2's recursion, run toward the target from each side."""
    codes = []
    for alpha in alphas:
        for side in (left[-window:], right[:window][::-1]):
            z = [np.zeros(width)] * order
            for e in side:
                z.append(alpha * z[-1] + e)
            codes += z[::-1][:order]
    return np.concatenate(codes)


def test_the_papers_example():
    a, one_hot = 0.7, np.eye(3, dtype=np.float32)[None, [0, 1, 2, 1, 2, 0]]
    at = np.array([[3, 5]], np.int32)
    codes = Fofe([a])(one_hot, np.zeros((1, 6), np.int32), at, at).numpy()[0]
    np.testing.assert_allclose(codes[:, :3], [[a**2, a, 1], [a**4, a + a**3, 1 + a**2]], rtol=1e-6)


@given(
    st.lists(st.integers(1, 7), min_size=1, max_size=4),
    st.lists(st.floats(0, 1), min_size=1, max_size=2),
    st.integers(1, 4),
    st.integers(4, 8),
)
def test_the_layer_equals_the_recursion(lengths, alphas, order, window):
    sentences = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    vectors = np.random.default_rng(0).normal(size=(len(sentences), 3)).astype(np.float32)
    at = np.arange(len(sentences), dtype=np.int32)
    layer = Fofe.from_config(Fofe(alphas, order, window).get_config())
    actual = layer(vectors[None], sentences[None], at[None], at[None]).numpy()[0]
    for i in at:
        same = sentences == sentences[i]
        expected = plain_codes(
            vectors[same & (at < i)], vectors[same & (at > i)], alphas, order, window, 3
        )
        np.testing.assert_allclose(actual[i], expected, atol=1e-5)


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
    w = weight_arrays(embedder.encoder.variables)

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

    rows = {"tokens": np.array([[2, 3, 4, 5]]), "sentences": np.array([[0, 1, 1, 1]])}
    rows["first"] = rows["last"] = np.array([[0, 2]])
    free, fixed = (embedder.encoder(embedder.encoder.inputs(rows, s)) for s in (False, True))
    np.testing.assert_allclose(free, fixed, atol=1e-6)
