import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score

from common.formats.keys import read_keys
from common.resources import store
from common.scoring import breakdown, calibration_error, score


def test_the_official_rules():
    gold = {"a": ("x", "y"), "b": ("x",), "c": ("x",), "d": ("x",)}
    predicted = {"a": ("y",), "b": ("x", "z"), "c": ("z",), "stranger": ("x",)}
    assert score(gold, predicted) == pytest.approx((50, 37.5, 300 / 7, 4, 3))
    assert score(gold, {}) == (0, 0, 0, 4, 0)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_f1_is_accuracy_when_all_are_answered(pairs):
    gold, predicted = ({str(i): (p[side],) for i, p in enumerate(pairs)} for side in (0, 1))
    assert score(gold, predicted).f1 == pytest.approx(
        100 * accuracy_score(*zip(*pairs, strict=True))
    )


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("WNFirstsense.key", [65.2, 65.2, 65.2, 65.9]),
        ("MFS_semcor.key", [65.9, 63.8, 64.8, 65.5]),
        ("bem.key", [79.0, 79.0, 79.0, 79.3]),
        ("esc.key", [80.7, 80.7, 80.7, 81.0]),
    ],
)
def test_the_official_scorers_figures(real_data, name, figures):
    real_data("evaluation")
    if not os.environ.get("WSD_PREDICTIONS_DIR"):
        pytest.skip("WSD_PREDICTIONS_DIR is not set")
    gold = read_keys(store.evaluation_file("ALL", "gold.key.txt"))
    scores = breakdown(gold, read_keys(Path(os.environ["WSD_PREDICTIONS_DIR"], name)))
    assert [round(x, 1) for x in (*scores["ALL"][:3], scores["Test4"].f1)] == figures


def test_calibration_error_weighs_each_range_of_confidence_by_its_size():
    gold, predicted = dict.fromkeys("abcd", ("x",)), dict(zip("abcd", "xxxy", strict=True))
    confidence = {"a": 1.0, "b": 0.9, "c": 0.62, "d": 0.68}
    assert calibration_error(gold, predicted, confidence) == pytest.approx((0.05 + 0.15) / 2)
