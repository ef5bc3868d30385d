"""`hcan.CoAttention` as its users meet it: in their own models."""

import keras
import numpy as np
import pytest
from scipy.special import softmax

import hcan

pytestmark = pytest.mark.filterwarnings("error:.*does not support masking")
CONTEXTS = np.array([[3, 1, 4, 1, 5], [9, 2, 0, 0, 0], [0, 6, 5, 3, 0]])
GLOSSES = np.array([[2, 7, 0, 0], [1, 8, 2, 8], [4, 0, 0, 0]])
TABLE = np.random.default_rng(0).normal(size=(10, 6)).astype(np.float32)


def printed(layer):
    """Equations 2 to 8, for each pair in turn and without its padding."""
    pairs = []
    for context_ids, gloss_ids in zip(CONTEXTS, GLOSSES, strict=True):
        context, gloss = TABLE[context_ids[context_ids > 0]].T, TABLE[gloss_ids[gloss_ids > 0]].T
        a = context.T @ layer.similarity.numpy() @ gloss
        pairs.append([(context @ softmax(a, 0)).sum(1), (gloss @ softmax(a.T, 0)).sum(1)])
    return np.swapaxes(pairs, 0, 1)


def embedding(**options):
    initializer = keras.initializers.Constant(TABLE)
    return keras.layers.Embedding(10, 6, initializer, mask_zero=True, **options)


def pair_model(layer, listed=False, dtype=None):
    ids = [keras.Input((None,), dtype="int32") for _ in range(2)]
    embed = embedding(dtype=dtype)
    vectors = [embed(side) for side in ids]
    return keras.Model(ids, layer(vectors) if listed else layer(*vectors))


@pytest.mark.parametrize("listed", [False, True])
def test_kerass_masks_arrive_eagerly_and_in_the_functional_api(listed):
    layer = hcan.CoAttention(init=0.5)
    model = pair_model(layer, listed)
    assert [output.shape for output in model.outputs] == [(None, 6), (None, 6)]
    np.testing.assert_allclose(model([CONTEXTS, GLOSSES]), printed(layer), atol=1e-5)
    vectors = [embedding()(ids) for ids in (CONTEXTS, GLOSSES)]
    eager = layer(vectors) if listed else layer(*vectors)
    np.testing.assert_allclose(eager, printed(layer), atol=1e-5)


def test_explicit_masks_in_every_form():
    layer = hcan.CoAttention(init=0.5)
    vectors, masks = [TABLE[CONTEXTS], TABLE[GLOSSES]], [CONTEXTS > 0, GLOSSES > 0]
    named = {"context_mask": masks[0], "gloss_mask": masks[1]}
    for outputs in (
        layer(*vectors, **named),
        layer(*vectors, *masks),
        layer(*vectors, mask=masks),
        layer(vectors, **named),
        layer(vectors, mask=masks),
    ):
        np.testing.assert_allclose(outputs, printed(layer), atol=1e-5)


def test_attention_scores_make_the_outputs_and_an_empty_text_gives_zeros():
    layer = hcan.CoAttention("mean", init=0.5)
    in_context = (CONTEXTS > 0) & np.array([[True], [True], [False]])
    c, g, on_context, on_gloss = layer(
        TABLE[CONTEXTS], TABLE[GLOSSES], in_context, GLOSSES > 0, return_attention_scores=True
    )
    np.testing.assert_allclose(np.sum(on_context, 1), [1, 1, 0], atol=1e-6)
    np.testing.assert_allclose(c, np.einsum("bn,bnd->bd", on_context, TABLE[CONTEXTS]), atol=1e-5)
    np.testing.assert_allclose(g, np.einsum("bm,bmd->bd", on_gloss, TABLE[GLOSSES]), atol=1e-5)
    assert not np.any(c[2]) and not np.any(g[2])


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="pooling"):
        hcan.CoAttention("max")
    with pytest.raises(ValueError, match="two inputs"):
        hcan.CoAttention()(TABLE[CONTEXTS])
    with pytest.raises(ValueError, match=r"not \[3, 5, 6\] and \[3, 4, 2\]"):
        hcan.CoAttention()(TABLE[CONTEXTS], TABLE[GLOSSES][..., :2])
    with pytest.raises(ValueError, match="needs `distances`"):
        hcan.CoAttention(reach=2)(TABLE[CONTEXTS], TABLE[GLOSSES])


@pytest.mark.parametrize(("policy", "jit"), [("mixed_float16", False), ("mixed_bfloat16", True)])
def test_it_trains_under_fit(policy, jit):
    layer = hcan.CoAttention(init=0.5, dtype=policy)
    model = pair_model(layer, dtype=policy)
    assert model.outputs[0].dtype == policy.removeprefix("mixed_")
    outputs = np.asarray(model([CONTEXTS, GLOSSES]), np.float32)
    np.testing.assert_allclose(outputs, printed(layer), atol=0.15)
    before = layer.similarity.numpy()
    model.compile(keras.optimizers.SGD(0.01), ["mse", "mse"], jit_compile=jit)
    zeros = np.zeros((3, 6))
    losses = model.fit([CONTEXTS, GLOSSES], (zeros, zeros), epochs=5, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    assert not np.array_equal(layer.similarity.numpy(), before)
