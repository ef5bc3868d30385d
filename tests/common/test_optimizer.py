import keras
import numpy as np
import pytest
import tensorflow as tf

from common.training.optimizer import EPSILON, RowAdam
from common.training.settings import TrainingSettings


def steps(row_updates, id_lists):
    """Returns our table, and the one that Keras's Adam makes from the same gradients made dense."""
    rng = np.random.default_rng(0)
    start = rng.normal(size=(6, 3)).astype(np.float32)
    ours, theirs = tf.Variable(start), tf.Variable(start)
    optimizer = RowAdam([ours], TrainingSettings(row_learning_rate=0.1, row_updates=row_updates))
    stock = keras.optimizers.Adam(0.1, epsilon=EPSILON)
    for step, ids in enumerate(id_lists, 1):
        values = tf.constant(rng.normal(size=(len(ids), 3)), tf.float32)
        gradient = tf.IndexedSlices(values, tf.constant(ids), tf.constant([6, 3]))
        optimizer.apply([gradient], tf.constant(float(step)), tf.constant(1.0))
        stock.apply([tf.convert_to_tensor(gradient)], [theirs])
    return start, ours.numpy(), theirs.numpy()


def test_repeated_rows_are_summed_first():
    _, ours, theirs = steps(True, [[1, 1, 1, 4], [4, 1, 4], [1, 4]])
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_rows_that_a_step_did_not_read_stay_still():
    _, after_one, _ = steps(True, [[1]])
    start, after_two, _ = steps(True, [[1], [2]])
    assert np.array_equal(after_two[1], after_one[1])
    assert (after_two != start).any(axis=1).tolist() == [False, True, True, False, False, False]


def test_without_row_updates_it_is_plain_adam():
    _, ours, theirs = steps(False, [[1, 1], [2], [3, 1]])
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_why_kerass_adam_is_not_used():
    """Adam's first step is the learning rate, yet a row read 100 times moves ten times that."""
    table = tf.Variable(tf.zeros((2, 1)))
    gradient = tf.IndexedSlices(tf.ones((100, 1)), tf.zeros(100, tf.int32), tf.constant([2, 1]))
    keras.optimizers.Adam(0.1).apply([gradient], [table])
    assert float(table[0, 0]) == pytest.approx(-1.0, rel=0.01)


def test_a_relative_rate_scales_its_own_variables_step():
    variables = [tf.Variable([0.0]), tf.Variable([0.0])]
    optimizer = RowAdam(variables, TrainingSettings(learning_rate=0.5), [1.0, 0.1])
    optimizer.apply([tf.constant([3.0])] * 2, tf.constant(1.0), tf.constant(1.0))
    np.testing.assert_allclose(np.ravel(variables), [-0.5, -0.05], rtol=1e-4)
