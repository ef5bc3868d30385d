"""Loads TensorFlow and Keras: quietly for a command, and without a trace for a library call."""

import contextlib
import contextvars
import gc
import importlib
import logging
import os
import random
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from wsd_tag.command import console
from wsd_tag.errors import WsdError

_STANDARD_ERROR = 2
_GPU_GROWTH = "TF_FORCE_GPU_ALLOW_GROWTH"
_KERAS_SEEDS = ("global_random_seed", "global_seed_generator")

_in_library_call = contextvars.ContextVar("in_library_call", default=False)
_jax_allowed = contextvars.ContextVar("jax_allowed", default=False)


def load_tensorflow() -> None:
    """Imports TensorFlow and Keras, unless that has been done.

    Inside `undisturbed`, this is a plain import, with whichever backend the application chose.
    Anywhere else the caller owns the process, and this sets it up for our models.
    """
    if "keras" in sys.modules and "tensorflow" in sys.modules:
        return
    if _in_library_call.get():
        _import_both()
    else:
        _set_up_process()


def give_each_operation_one_thread() -> None:
    """For a command that will only run batches side by side, which then needn't wait on each other.

    It can't be undone, so it does nothing outside a command, or once TensorFlow has begun to work.
    """
    if not _is_command() or "TF_NUM_INTRAOP_THREADS" in os.environ:
        return
    load_tensorflow()
    import tensorflow as tf

    with contextlib.suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(1)


def keras_backend() -> str:
    """Loads Keras, and names the backend that it runs on."""
    load_tensorflow()
    import keras

    return keras.backend.backend()


@contextlib.contextmanager
def jax_allowed() -> Iterator[None]:
    """Lets a command follow KERAS_BACKEND=jax. Outside this, it runs Keras on TensorFlow."""
    with _jax_allowed.set(True):
        yield


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Lets library code import Keras and build or seed models, and puts the process back after.

    That covers the environment, and the seeds of Python, NumPy, TensorFlow and Keras. It imports
    nothing, so call `load_tensorflow` inside. It also serves as a decorator. A command owns its
    process, so there it does nothing.
    """
    if _is_command():
        yield
        return
    with _in_library_call.set(True), _SHARED_STATE.kept(), _kept_keras_seeds():
        yield


def _is_command() -> bool:
    """A command is known by the log handler that `console.run` installs."""
    handlers = logging.getLogger("common").handlers
    return any(type(handler.formatter).__module__ == console.__name__ for handler in handlers)


def _import_both() -> None:
    try:
        importlib.import_module("tensorflow")
        importlib.import_module("keras")
    except (ImportError, ValueError) as error:
        backend = os.environ.get("KERAS_BACKEND", "tensorflow")
        if backend == "tensorflow":
            raise
        reason = str(error).partition("\n")[0]
        raise WsdError(f"KERAS_BACKEND={backend}: Keras can't start on it ({reason})") from None


def _set_up_process() -> None:
    from common.training.machine import cpu_has_only_avx2

    on_jax = _jax_allowed.get() and os.environ.get("KERAS_BACKEND") == "jax"
    os.environ["KERAS_BACKEND"] = "jax" if on_jax else "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if cpu_has_only_avx2():
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    # TensorFlow's C++ code writes to standard error as it loads.
    with _silenced_standard_error(), _never_collected():
        _import_both()
    import tensorflow as tf

    if on_jax:  # TensorFlow then only reads the data
        tf.config.set_visible_devices([], "GPU")
    if cpu_has_only_avx2() and not tf.config.list_physical_devices("GPU"):
        tf.config.optimizer.set_experimental_options({"remapping": False})
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
        tf.get_logger().setLevel(logging.ERROR)


@contextlib.contextmanager
def _never_collected() -> Iterator[None]:
    """Spares the garbage collector the modules' objects, which it would search again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def _silenced_standard_error() -> Iterator[None]:
    sys.stderr.flush()
    saved = os.dup(_STANDARD_ERROR)
    try:
        with open(os.devnull, "wb") as sink:
            os.dup2(sink.fileno(), _STANDARD_ERROR)
        yield
    finally:
        os.dup2(saved, _STANDARD_ERROR)
        os.close(saved)


class _SharedState:
    """What all threads share. Of overlapping calls, the first notes it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._restorers = contextlib.ExitStack()

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        with self._lock:
            if not self._calls:
                self._restorers.callback(_restore_environment, dict(os.environ))
                self._restorers.callback(random.setstate, random.getstate())
                self._restorers.callback(np.random.set_state, np.random.get_state(legacy=False))
                self._restorers.enter_context(_kept_tensorflow_seed())
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                if not self._calls:
                    self._restorers.close()


_SHARED_STATE = _SharedState()


def _restore_environment(before: dict[str, str]) -> None:
    """The libraries have read what their imports set by now, with one exception.

    On another backend, Keras tells TensorFlow not to take all of a GPU's memory, and TensorFlow
    reads that only when it first uses the GPU.
    """
    added = os.environ.keys() - before.keys()
    tf = sys.modules.get("tensorflow")
    if _GPU_GROWTH in added and tf and tf.config.list_physical_devices("GPU"):
        added.remove(_GPU_GROWTH)
    for name in added:
        del os.environ[name]
    for name, value in before.items():
        if os.environ.get(name) != value:
            os.environ[name] = value


def _tensorflow_context() -> Any:
    """Where TensorFlow keeps its seed, which no public call reads. None before its import."""
    module = sys.modules.get("tensorflow.python.eager.context")
    return module.context_safe() if module else None


@contextlib.contextmanager
def _kept_tensorflow_seed() -> Iterator[None]:
    """Keeps the seed, and the place in the stream of operations' seeds that it starts."""
    context = _tensorflow_context()
    seed = context._seed if context else None
    stream = context._rng.getstate() if seed is not None else None
    try:
        yield
    finally:
        if context := _tensorflow_context():
            if context._seed != seed:
                context._set_global_seed(seed)
            if stream:
                context._rng.setstate(stream)


def _keras_state() -> dict[str, Any]:
    """This thread's global state in Keras, which no public call reads. Empty before its import."""
    module = sys.modules.get("keras.src.backend.common.global_state")
    return vars(module.GLOBAL_STATE_TRACKER) if module else {}


@contextlib.contextmanager
def _kept_keras_seeds() -> Iterator[None]:
    """Sets the application's seed generator aside, so that nothing draws from it."""
    before = {name: _keras_state().pop(name, None) for name in _KERAS_SEEDS}
    try:
        yield
    finally:
        _keras_state().update(before)
