"""Reading an encoder's files, and running its layers."""

import json
import shutil

import ml_dtypes
import numpy as np
import pytest

from hcan.accurate.frozen import FrozenEncoder
from hcan.accurate.pretrained import Pretrained
from tests.tiny_encoders import KINDS, LAYERS, TEXTS, TRANSFORMERS_OUTPUTS
from wsd_tag.errors import WsdError

safetensors = pytest.importorskip("safetensors.numpy")


@pytest.mark.parametrize("kind", KINDS)
def test_packed_rows_give_what_transformers_gives_each_text_alone(encoders, kind):
    """Running tests/tiny_encoders.py stored the outputs, with transformers 5.27 and torch 2.16."""
    expected = np.load(TRANSFORMERS_OUTPUTS)
    frozen = FrozenEncoder(Pretrained(str(encoders[kind])).arrays(), LAYERS, LAYERS, 32, "float32")
    rows = frozen.packer.texts(TEXTS, 32)
    assert len(rows) < len(rows.numbers) == len(TEXTS)
    [(numbers, batch)] = frozen.batches(rows)
    for span, number in enumerate(numbers):
        places = slice(rows.first[span], rows.last[span] + 1)
        states = expected[f"{kind}.{number}.states"]
        assert rows.pieces.ravel()[places].tolist() == expected[f"{kind}.{number}.ids"].tolist()
        np.testing.assert_allclose(batch["states"][places], states, atol=5e-3)
        np.testing.assert_allclose(batch["tapped"][span], states.mean(axis=0), atol=5e-3)


@pytest.fixture
def bert(encoders, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(encoders["bert"], tmp_path / "bert")


def change_weights(folder, change):
    """`change` maps a tensor's name and value to new ones."""
    weights = safetensors.load_file(folder / "model.safetensors")
    changed = dict(change(name, value) for name, value in weights.items())
    safetensors.save_file(changed, folder / "model.safetensors")


def early_name(name):
    return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        pytest.param(lambda name, value: (name.removeprefix("bert."), value), 0, id="no prefix"),
        pytest.param(lambda name, value: (early_name(name), value), 0, id="gamma and beta"),
        pytest.param(lambda name, value: (name, value.astype(np.float16)), 0, id="float16"),
        pytest.param(lambda name, value: (name, value.astype(ml_dtypes.bfloat16)), 0.01, id="bf16"),
    ],
)
def test_other_ways_to_store_the_weights_read_the_same(bert, change, tolerance):
    expected = Pretrained(str(bert)).arrays()
    change_weights(bert, change)
    actual = Pretrained(str(bert)).arrays()
    assert actual.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(actual[name], expected[name], 0, tolerance, err_msg=name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "gpt2"}, "a gpt2 model, not a BERT or a RoBERTa"),
        ({"hidden_act": "relu"}, "its hidden_act is relu, not gelu"),
        ({"position_embedding_type": "relative_key"}, "relative_key, not absolute"),
        ({"num_hidden_layers": 3}, "it lacks 'encoder.layer.2."),
    ],
)
def test_a_network_that_we_would_compute_wrongly_is_refused(bert, change, cause):
    config = json.loads((bert / "config.json").read_text())
    (bert / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(WsdError, match=cause):
        Pretrained(str(bert)).arrays()


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_cut_off_file_is_one_line(bert, name):
    (bert / name).write_bytes((bert / name).read_bytes()[:50])
    with pytest.raises(WsdError, match=r"can't be loaded as an encoder \(.+\)$"):
        Pretrained(str(bert)).arrays()


def test_another_encoders_tokeniser_is_refused(bert, encoders):
    shutil.copy(encoders["roberta"] / "tokenizer.json", bert)
    with pytest.raises(WsdError, match="has more pieces than"):
        Pretrained(str(bert)).arrays()


def test_a_segment_longer_than_the_encoders_positions_is_refused(bert):
    frozen = FrozenEncoder(Pretrained(str(bert)).arrays(), 1, 1, 128, "float32")
    with pytest.raises(WsdError, match="at most 70 pieces"):
        next(frozen.batches(frozen.packer.texts(["bank " * 69], 128)))
