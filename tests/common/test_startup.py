"""A library call leaves the process as it found it."""

import json
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import hcan  # noqa: F401  (enters its kinds)
from common import startup
from common.startup import undisturbed
from wsd_tag.errors import WsdError
from wsd_tag.loading import load_system

ROOT = Path(__file__).parents[2]
RUNS = ROOT / "tests/experiments/format1"
APPLICATION = """
import gc, json, logging, os, random, sys
import numpy as np
import tqdm
import wsd_tag
from experiments import training

def state():
    loggers = [logging.getLogger(name) for name in ("", "common", "hcan", "fofe_wsd", "wsd_tag")]
    return {
        "environment": dict(os.environ),
        "python": random.getstate(),
        "numpy": repr(np.random.get_state()[1:]) + str(np.random.get_state()[1].sum()),
        "descriptors": [os.fstat(number).st_ino for number in (0, 1, 2)],
        "loggers": [(own.level, own.propagate, len(own.handlers)) for own in loggers],
    }

def keras_state():
    import keras, tensorflow as tf, threadpoolctl
    from keras.src.utils.rng_utils import get_random_seed
    threading = tf.config.threading
    gc.collect()  # a file that only a dead model holds is as good as closed
    return state() | {
        "seeds": [get_random_seed(), tf.compat.v1.get_seed(1)],
        "open": len(os.listdir("/dev/fd")),
        "threads": [
            threading.get_intra_op_parallelism_threads(),
            threading.get_inter_op_parallelism_threads(),
            sorted(pool["num_threads"] for pool in threadpoolctl.threadpool_info()),
        ],
    }

def changes(look, call):
    before = look()
    call()
    return [name for name, value in look().items() if value != before[name]]

def tag(name):
    assert wsd_tag.load(f"{runs}/{name}").tag("The bank was by the river.")

def train():
    flags = ["--flagfile=fofe_sample", "--max_steps=1", f"--model_dir={folder}"]
    assert training.train("fofe", flags)[0]["training"]["step"] == 1

runs, folder = sys.argv[1:]
redirected = []
duplicate = os.dup2
os.dup2 = lambda *numbers: redirected.append(numbers) or duplicate(*numbers)
found = {"first load": changes(state, lambda: tag("fofe")), "redirected": redirected}
found["unseeded"] = [own for own in keras_state()["seeds"] if own not in (None, (87654321, 1))]
found["second load"] = changes(keras_state, lambda: tag("hcan"))
tqdm.tqdm.get_lock()  # the first progress bar of a process opens a pipe for it
found["training"] = changes(keras_state, train)
import tensorflow as tf
found["TensorFlow's log"] = [1] if tf.get_logger().level == logging.ERROR else []
print(json.dumps(found))
"""


def test_loading_tagging_and_training_leave_a_new_process_as_it_was(tmp_path):
    ours = ("TF", "KERAS_", "TPU_", "KMP_", "HDF5_", "ENABLE_RUNTIME")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    done = subprocess.run(
        [sys.executable, "-c", APPLICATION, RUNS, tmp_path],
        env=env | {"PYTHONPATH": str(ROOT), "KERAS_HOME": str(tmp_path / "keras")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found == {name: [] for name in found}


def draws():
    return [
        random.random(),
        np.random.random(),
        float(tf.random.uniform(())),
        float(keras.random.uniform(())),
    ]


@pytest.mark.parametrize("reseeds", [False, True])
def test_an_applications_random_streams_go_on_where_they_were(reseeds):
    with undisturbed():  # for the sake of the other tests
        keras.utils.set_random_seed(7)
        expected = [draws(), draws()]
        keras.utils.set_random_seed(7)
        actual = [draws()]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(startup, "_SHARED_STATE", startup._SharedState())  # as a first call
            with pytest.raises(KeyError), undisturbed():
                if reseeds:
                    keras.utils.set_random_seed(8)
                keras.layers.Dense(2).build((None, 2))
                keras.random.uniform(())
                raise KeyError
        actual.append(draws())
    assert actual == expected


def test_calls_that_overlap_on_two_threads_restore_the_state_before_both():
    entered, may_leave = threading.Event(), threading.Event()

    @undisturbed()
    def second_call():
        entered.set()
        may_leave.wait()
        random.random()

    before, thread = random.getstate(), threading.Thread(target=second_call)
    with undisturbed():
        random.random()
        thread.start()
        entered.wait()
    may_leave.set()
    thread.join()
    assert random.getstate() == before


def test_a_backend_that_the_kind_lacks_is_refused_in_one_line(monkeypatch):
    monkeypatch.setattr(keras.backend, "backend", lambda: "torch")
    with pytest.raises(WsdError, match=r"^KERAS_BACKEND=torch: .* hcan runs only on tensorflow"):
        load_system(RUNS / "hcan")
