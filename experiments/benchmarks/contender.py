"""Runs one contender in a process of its own, so that peak memory and thread pools are its own."""

import importlib
import json
import resource
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from common.startup import load_tensorflow
from experiments import cli
from experiments.benchmarks.workloads import Workload
from wsd_tag.errors import WsdError


def measure(function: str, workload: Workload, *options: object) -> dict[str, Any]:
    """Calls MODULE.NAME of this package. Returns its rates, and "peak_mb"."""
    print("timing", function, *options, file=sys.stderr)
    command = [sys.executable, "-m", __name__, json.dumps([function, workload, options])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise WsdError(f"{function}: {cause or f'ended with status {done.returncode}'}")
    return json.loads(done.stdout.splitlines()[-1])


def megabytes(usage: resource.struct_rusage) -> int:
    return round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def main(argv: Sequence[str]) -> None:
    function, workload, options = json.loads(argv[0])
    module, name = function.rsplit(".", 1)
    if not module.endswith("pytorch"):
        load_tensorflow()
    work = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    result = work(Workload(*workload), *options)
    print(json.dumps({**result, "peak_mb": megabytes(resource.getrusage(resource.RUSAGE_SELF))}))


if __name__ == "__main__":
    cli.run(main)
