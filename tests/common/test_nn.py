import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from common.nn.dropout import MASKS, KeyedDropout
from common.nn.lstm import PackedLstm
from common.nn.packing import lay_out
from common.nn.table import RowTable


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.booleans())
def test_packing_gives_each_token_its_own_slot(lengths, static):
    real = np.arange(5) < np.array(lengths)[:, None]
    values = np.arange(1, real.size + 1).reshape(real.shape)
    layout = lay_out(real, static)
    assert np.array_equal(layout.pack(values).numpy()[layout.slots] * real, values * real)
    assert np.array_equal(layout.used(), layout.pack(values) > 0)
    assert (np.diff(layout.sizes) <= 0).all()
    longest_first = sorted(range(len(lengths)), key=lambda sequence: -lengths[sequence])
    for place, sequence in enumerate(longest_first):
        for step in range(lengths[sequence]):
            assert layout.slots[sequence, step] == sum(layout.sizes.numpy()[:step]) + place


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_packed_lstm_and_its_gradients_equal_kerass(static):
    rng = np.random.default_rng(0)
    real = np.arange(5) < rng.integers(1, 6, 37)[:, None]
    inputs = rng.normal(size=(37, 5, 4)).astype(np.float32)
    probe = rng.normal(size=(37, 5, 6)).astype(np.float32) * real[..., None]
    stock, ours = (
        keras.layers.Bidirectional(keras.layers.LSTM(3, return_sequences=True)),
        PackedLstm(3),
    )
    stock.build(inputs.shape)
    ours.build((None, 4))
    for layer in (stock, ours):
        rng = np.random.default_rng(1)
        for weight in layer.trainable_weights:
            weight.assign(rng.normal(size=weight.shape))
    packing = lay_out(real, static)
    flat = packing.pack(inputs)

    with tf.GradientTape(persistent=True) as tape:
        expected = stock(inputs, mask=tf.constant(real)) * probe
        sizes = None if static else packing.sizes
        states = ours(flat, packing.used(), steps=5, sizes=sizes)
        actual = tf.gather(states, packing.slots) * probe
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    gradients = (
        tape.gradient(actual, ours.trainable_weights),
        tape.gradient(expected, stock.trainable_weights),
    )
    for mine, theirs in zip(*gradients, strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean():
    ones, keys = np.ones((MASKS, 50), np.float32), np.arange(MASKS)
    dropped = KeyedDropout(0.2)(ones, keys).numpy()
    assert ((dropped == 0).mean(), dropped.mean()) == pytest.approx((0.2, 1), abs=0.005)
    assert np.array_equal(KeyedDropout(0.2)(ones, keys[::-1].copy()), dropped[::-1])
    assert np.array_equal(KeyedDropout(0.2)(ones), ones)


def test_a_table_is_read_by_rows_and_never_as_a_whole():
    table = RowTable(9, 3, dtype="mixed_bfloat16")
    table.build(None)
    function = tf.function(lambda ids: table(ids), autograph=False)
    graph = function.get_concrete_function(tf.constant([1, 2])).graph
    assert "ResourceGather" in {op.type for op in graph.get_operations()}


@pytest.mark.parametrize("layer", [KeyedDropout(0.3, 5), PackedLstm(7), RowTable(4, 2, "ones")])
def test_configs_round_trip(layer):
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()
