"""Runs a script on Keras's other backends."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# For `parametrize`. Each is skipped where it isn't installed.
BACKENDS = [
    pytest.param(
        name,
        marks=pytest.mark.skipif(not importlib.util.find_spec(name), reason=f"{name} is missing"),
    )
    for name in ("jax", "torch")
]


def run_on(backend, script, *arguments):
    """Runs `script` in a new process on that backend, and returns what it prints."""
    check = f"import keras; assert keras.backend.backend() == {backend!r}"
    done = subprocess.run(
        [sys.executable, "-c", f"{check}\n{script}", *map(str, arguments)],
        env={**os.environ, "KERAS_BACKEND": backend, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
