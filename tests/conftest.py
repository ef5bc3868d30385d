import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from common.resources import store
from common.startup import load_tensorflow
from tests.tiny_encoders import KINDS, write_encoder

load_tensorflow()  # before any test imports it, so that it is set up as in the commands
import tensorflow as tf  # noqa: E402

# Two devices, so that --strategy=mirrored --logical_cpus=2 needs no new process.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
# Optimising a tiny model's graph takes far longer than running it. New processes still do it.
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],  # other workers may be using the cores
)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
REAL = {"WSD_DATA_DIR": str(store.data_dir()), "WSD_EVAL_DIR": os.environ.get("WSD_EVAL_DIR", "")}


@pytest.fixture(scope="session", autouse=True)
def _no_real_data(tmp_path_factory):
    """Tests see an empty data folder unless they ask for `real_data`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WSD_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        for name in ("WSD_EVAL_DIR", "TF_CONFIG"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("WSD_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def real_data(monkeypatch):
    """Call it with the resources that the test needs; without them the test is skipped."""
    for name, value in REAL.items():
        monkeypatch.setenv(name, value)

    def need(*names):
        for name in names:
            if not (store.has_evaluation() if name == "evaluation" else store.is_prepared(name)):
                absent = pytest.fail if os.environ.get("WSD_REQUIRE_DATA") else pytest.skip
                absent(f"{name} is not prepared")

    return need


@pytest.fixture(scope="session")
def start():
    """Starts `python -m experiments.NAME ...`, after running `prelude` in that process."""
    started = []

    def start(name, *flags, prelude="", env=None):
        script = (
            f"{prelude}\nimport runpy\nrunpy.run_module('experiments.{name}', run_name='__main__')"
        )
        process = subprocess.Popen(
            [sys.executable, "-c", script, *map(str, flags)],
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()


@pytest.fixture(scope="session")
def command(start):
    """Like `start`, but waits, and returns the exit status, the output and the error output."""

    def command(*args, **kwargs):
        process = start(*args, **kwargs)
        out, err = process.communicate(timeout=200)
        return process.returncode, out, err

    return command


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Tiny random ones in Hugging Face's format."""
    pytest.importorskip("tokenizers")
    return {kind: write_encoder(tmp_path_factory.mktemp(kind), kind) for kind in KINDS}


@pytest.fixture(scope="session")
def spacy_model():
    """en_core_web_lg, as installed, or from the folder $WSD_SPACY_MODEL."""
    try:
        import spacy

        return spacy.load(os.environ.get("WSD_SPACY_MODEL", "en_core_web_lg"))
    except (ModuleNotFoundError, OSError) as error:
        absent = pytest.fail if os.environ.get("WSD_REQUIRE_DATA") else pytest.skip
        absent(str(error))
