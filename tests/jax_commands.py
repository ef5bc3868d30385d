"""Runs in a process of its own with KERAS_BACKEND=jax, for test_on_jax.py.

It takes a JSON object of commands by name, runs each, and prints what ended it.
"""

import contextlib
import importlib
import io
import json
import os
import signal
import sys
from unittest import mock

import wsd_tag
from common.startup import jax_allowed, load_tensorflow
from wsd_tag.errors import WsdError

with jax_allowed():
    load_tensorflow()

from common.training.supervisor import Supervisor


@contextlib.contextmanager
def signal_after(stop_step):
    wants_report = Supervisor.wants_report

    def signalling(self, step):
        if step == stop_step:
            os.kill(os.getpid(), signal.SIGTERM)
        return wants_report(self, step)

    with mock.patch.object(Supervisor, "wants_report", signalling):
        yield


def outcome(module, argv, stop_step=None):
    try:
        if module == "tag":
            return [word.sense_key for word in wsd_tag.load(argv[0]).tag(argv[1])]
        with signal_after(stop_step), contextlib.redirect_stdout(io.StringIO()):
            importlib.import_module(f"experiments.{module}").main(argv)
    except WsdError as error:
        return str(error)
    return None


if __name__ == "__main__":
    commands = json.loads(sys.argv[1])
    print(json.dumps({name: outcome(*command) for name, command in commands.items()}))
