import keras
import numpy as np
import pytest

from common.nn.dropout import KeyedDropout
from common.nn.table import RowTable
from common.training.checkpoints import Checkpoints
from common.training.folder import RunFolder
from common.training.optimizer import RowAdam
from common.training.progress import Progress
from common.training.settings import TrainingSettings
from common.training.weights import assign_weights, saved_arrays
from wsd_tag.errors import WsdError


class Branch(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.dense = keras.layers.Dense(3, name="dense")

    def call(self, inputs):
        return self.dense(inputs)


class Network(keras.Model):
    def __init__(self):
        super().__init__()
        self.given, self.dropout = RowTable(5, 3, "ones", given=True), KeyedDropout(0.5)
        self.frozen = RowTable(5, 3, "uniform", trainable=False)
        self.branches = [Branch(), Branch()]
        self.twins = [keras.layers.Dense(3, name="twin") for _ in range(2)]
        self.norm = keras.layers.BatchNormalization(momentum=0.1)
        self(np.arange(5), training=True)

    def call(self, ids, training=False):
        values = self.dropout(self.given(ids) + self.frozen(ids))
        for layer in (*self.branches, *self.twins):
            values = layer(values)
        return self.norm(values, training=training)


def test_state_and_namesakes_are_saved_but_not_what_is_rebuilt():
    saved, loaded, ids = Network(), Network(), np.arange(5)
    arrays = saved_arrays(saved)
    assert {"model/branch#2/dense/kernel", "model/batch_normalization/moving_mean"} < set(arrays)
    assert len(arrays) == len(saved.weights) - 2
    assert not np.allclose(loaded(ids), saved(ids))
    assign_weights(loaded, arrays, "weights")
    np.testing.assert_array_equal(loaded(ids), saved(ids))
    with pytest.raises(WsdError, match="has model/extra, which the model lacks"):
        assign_weights(loaded, arrays | {"model/extra": ids}, "weights")


@pytest.mark.parametrize("name", ["plain", "a[2]", "a*?", "back\\slash", "100% {of} it"])
def test_a_checkpoint_holds_the_state_and_touches_nothing_else(tmp_path, name):
    others = [tmp_path / "a2/checkpoints/step-1.index", tmp_path / "aaa/checkpoints/step-1.index"]
    others += [tmp_path / name / "checkpoints" / own for own in ("step-1.txt", "step-notes")]
    others.append(tmp_path / name / "checkpoints/latest.json.partial")
    for path in others:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")

    def checkpoints(model):
        optimizer = RowAdam([v.value for v in model.trainable_variables], TrainingSettings())
        return Checkpoints(RunFolder(tmp_path / name), model, optimizer)

    saved, loaded, ids = Network(), Network(), np.arange(5)
    for step in (1, 2):
        checkpoints(saved).save(Progress(step))
    assert checkpoints(loaded).restore().step == 2
    np.testing.assert_array_equal(loaded(ids), saved(ids))
    assert all(path.read_text() == "mine" for path in others)
    assert not (tmp_path / name / "checkpoints/step-1.index").exists()
