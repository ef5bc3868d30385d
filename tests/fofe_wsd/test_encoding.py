import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import fofe_wsd
from fofe_wsd import Fofe
from tests.fofe_wsd.plain import plain_codes

ALPHAS = st.lists(st.floats(0, 1), min_size=1, max_size=2)
IDS = np.array([[3, 1, 4, 0, 0, 0, 0], [0, 0, 5, 9, 2, 6, 5], [3, 0, 0, 5, 0, 8, 9], [0] * 7])


def plain_layer(vectors, mask, alphas, order=1, window=None):
    width = vectors.shape[-1]
    codes = np.zeros((*mask.shape, 2 * order * len(alphas) * width))
    for row, at in np.argwhere(mask):
        left = vectors[row, :at][mask[row, :at]]
        right = vectors[row, at + 1 :][mask[row, at + 1 :]]
        codes[row, at] = plain_codes(left, right, alphas, order, window, width)
    return codes


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def test_the_papers_example():
    a, one_hot = 0.7, np.eye(3, dtype=np.float32)[None, [0, 1, 2, 1, 2, 0]]
    left_codes = Fofe(a)(one_hot).numpy()[0, [3, 5], :3]
    np.testing.assert_allclose(left_codes, [[a**2, a, 1], [a**4, a + a**3, 1 + a**2]], rtol=1e-6)


@given(
    st.lists(st.booleans(), min_size=1, max_size=12),
    ALPHAS,
    st.integers(1, 4),
    st.none() | st.integers(4, 8),
)
def test_the_layer_equals_the_recursion_over_unmasked_tokens(flags, alphas, order, window):
    mask = np.array([flags, flags[::-1]])
    vectors = normal(*mask.shape, 3)
    layer = Fofe.from_config(Fofe(alphas, order, window).get_config())
    expected = plain_layer(vectors, np.ones_like(mask), alphas, order, window)
    np.testing.assert_allclose(layer(vectors), expected, atol=1e-5)
    vectors[~mask] = np.nan
    expected = plain_layer(vectors, mask, alphas, order, window)
    np.testing.assert_allclose(layer(vectors, mask=mask), expected, atol=1e-5)


@given(
    st.lists(st.integers(1, 7), min_size=1, max_size=4),
    ALPHAS,
    st.integers(1, 4),
    st.integers(4, 8),
)
def test_the_codes_of_targets_equal_the_recursion_over_their_sentences(
    lengths, alphas, order, window
):
    sentences = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[None]
    vectors = normal(*sentences.shape, 3)
    at = np.arange(sentences.size, dtype=np.int32)[None]
    targets = {"sentences": sentences, "first": at, "last": at}
    expected = sum(
        plain_layer(vectors, sentences == number, alphas, order, window)
        for number in range(len(lengths))
    )
    actual = Fofe(alphas, order, window)(vectors, targets=targets)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_a_code_reaches_the_whole_of_a_long_sequence_of_unknown_length():
    vectors = np.zeros((1, 200_000, 1), np.float32)
    vectors[0, 0] = 1
    layer = Fofe([1, 0.99999])
    traced = tf.function(lambda x: layer(x), [tf.TensorSpec([None, None, 1])], autograph=False)
    np.testing.assert_allclose(traced(vectors)[0, -1], [1, 0, 0.99999**199_998, 0], rtol=1e-4)


@pytest.mark.parametrize(("policy", "jit"), [("float32", True), ("mixed_bfloat16", False)])
def test_it_trains_in_a_classifier_and_passes_its_mask_on(policy, jit):
    embedding = keras.layers.Embedding(10, 5, mask_zero=True, dtype=policy)
    fofe = Fofe([0.5, 0.9], order=2, dtype=policy)
    pooling = keras.layers.GlobalAveragePooling1D()
    head = keras.layers.Dense(1, kernel_initializer="ones", trainable=False)
    model = keras.Sequential([keras.Input([None], dtype="int32"), embedding, fofe, pooling, head])
    assert (fofe.output.shape, fofe.output.dtype) == ((None, None, 40), fofe.compute_dtype)
    embedding.set_weights([normal(10, 5)])
    model.compile(keras.optimizers.SGD(1e-4), "mse", jit_compile=jit)
    ids = IDS[:3]
    dataset = tf.data.Dataset.from_generator(
        lambda: [(ids, np.zeros(3))],
        output_signature=(tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None])),
    )
    history = model.fit(dataset.repeat(), epochs=3, steps_per_epoch=1, shuffle=False, verbose=0)
    assert history.history["loss"][-1] < history.history["loss"][0]

    codes = plain_layer(embedding.get_weights()[0][ids], ids > 0, [0.5, 0.9], 2)
    expected = codes.sum(axis=(1, 2)) / (ids > 0).sum(axis=1) + head.bias.numpy()
    tolerance = 1e-4 if policy == "float32" else 0.15
    np.testing.assert_allclose(model(ids)[:, 0], expected, atol=tolerance)


@pytest.mark.parametrize(
    "arguments",
    [
        *({"forgetting_factors": bad} for bad in ([], [1.1], -0.1, [np.nan], "0.7", None, True)),
        *({"order": bad} for bad in (0, 1.5, True, None)),
        {"order": 3, "window": 2},
    ],
)
def test_bad_arguments_are_refused_by_name(arguments):
    with pytest.raises(ValueError, match=f"`{list(arguments)[-1]}` must be"):
        Fofe(**{"forgetting_factors": [0.7]} | arguments)


def test_bad_inputs_are_refused():
    with pytest.raises(ValueError, match="expected ndim=3"):
        Fofe([0.7])(normal(2, 3))
    at = np.zeros((1, 2), np.int32)
    with pytest.raises(ValueError, match="needs a layer with a `window`"):
        Fofe([0.7])(normal(1, 2, 3), targets={"sentences": at, "first": at, "last": at})
    assert not hasattr(fofe_wsd, "Fofi")
