import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from common.nn import lstm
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


@pytest.mark.parametrize("way", ["unrolled", "looped", "indexed", "static", "as on a GPU"])
@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_packed_lstm_and_its_gradients_equal_kerass(way, monkeypatch):
    static = way == "static"
    if way == "as on a GPU":
        monkeypatch.setattr(lstm, "skips_padding", lambda: False)
    rng = np.random.default_rng(0)
    real = np.arange(5) < rng.integers(0, 6, 37)[:, None]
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
        used, indices = packing.used(), None
        if way == "indexed":
            flat, used, indices = flat[::-1], used[::-1], tf.range(len(flat))[::-1]
        states = ours(flat, used, steps=5, sizes=sizes, indices=indices, training=way == "unrolled")
        actual = tf.gather(states, packing.slots) * probe
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    gradients = (
        tape.gradient(actual, ours.trainable_weights),
        tape.gradient(expected, stock.trainable_weights),
    )
    for mine, theirs in zip(*gradients, strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-4)


@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16"])
def test_with_a_gpu_the_lstm_is_cudnns_unless_xla_compiles_it(policy, monkeypatch):
    layer = PackedLstm(3, dtype=policy)
    layer.build((None, 4))
    assert len(layer.variables) == 6
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: ["one"])

    def gradients(inputs, used, sizes):
        with tf.GradientTape() as tape:
            states = layer(inputs, used, steps=5, sizes=sizes, training=True)
        return tape.gradient(states, layer.trainable_weights)

    def operations(sizes, jit):
        specs = tf.TensorSpec([None, 4]), tf.TensorSpec([None], tf.bool), sizes
        function = tf.function(gradients, jit_compile=jit, autograph=False)
        return [op.type for op in function.get_concrete_function(*specs).graph.get_operations()]

    types = operations(tf.TensorSpec([5], tf.int32), jit=False)
    assert types.count("CudnnRNNV3") == types.count("CudnnRNNBackpropV3") == 2
    assert "CudnnRNNV3" not in operations(None, jit=True)


def test_cudnn_gets_no_empty_sequence(monkeypatch):
    layer = PackedLstm(3)
    layer.build((None, 4))
    masks = []
    monkeypatch.setattr(
        lstm._Runner, "padded", lambda _, inputs, mask: masks.append(mask) or inputs
    )
    layout = lay_out(np.arange(3) < np.array([[2], [0], [3]]), static=True)
    layer(np.ones((9, 4)), layout.used(), steps=3)
    assert np.array_equal(masks[0], [[1, 1, 1], [1, 1, 0], [1, 0, 0]])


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
