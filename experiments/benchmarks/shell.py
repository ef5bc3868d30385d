"""Whole commands, timed from outside with their start-up."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from common.resources import store
from experiments.benchmarks.contender import megabytes
from experiments.benchmarks.fofe.workload import fofe_arguments
from experiments.benchmarks.workloads import WINDOWS, Workload
from wsd_tag.errors import WsdError

COMMANDS = (
    "prepare_data",
    "fofe_pretrain",
    "fofe_knn",
    "hcan_train",
    "label",
    "fast_train",
    "frontend_train",
    "predict",
    "tag",
    "score",
    "convert",
    "tables",
    "quickstart",
    "reproduce",
    "visualize",
    "export",
    "benchmark",
)


def timed(arguments: Sequence[object], **env: str) -> tuple[float, int]:
    """The seconds and peak megabytes of a Python process."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | env) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise WsdError(f"{' '.join(command[1:])}: failed")
    return time.perf_counter() - start, megabytes(usage)


def commands(workload: Workload) -> Iterator[dict[str, Any]]:
    gold = store.evaluation_file("ALL", "gold.key.txt")
    jobs: dict[str, list[object]] = {
        **{f"{name} --help": ["-m", f"experiments.{name}", "--help"] for name in COMMANDS},
        "score": ["-m", "experiments.score", gold, gold],
        "tables": ["-m", "experiments.tables"],
        "load SemCor": ["-c", "from common.resources import load; load.corpus('semcor')"],
        "load WordNet": ["-c", "from common.resources import load; load.inventory('wordnet')"],
    }
    for name, arguments in jobs.items():
        yield {"name": name, **median_cost(arguments)}


def prediction(workload: Workload) -> Iterator[dict[str, Any]]:
    """`predict` on ALL with the papers' models among the run folders, and TensorFlow's import."""
    yield {"name": "import tensorflow", **median_cost(["-c", "import tensorflow"])}
    for name in ("fofe", "fofe_knn", "hcan"):  # as quickstart and reproduce call them
        folder = Path(workload.runs, name)
        if folder.is_dir():
            flags = [f"--model_dir={folder}", "--corpus=ALL", "--output=-"]
            yield {"name": f"predict {name}", **median_cost(["-m", "experiments.predict", *flags])}


def median_cost(arguments: Sequence[object]) -> dict[str, float]:
    """The median "seconds" of several processes, and their largest "peak_mb"."""
    costs = [timed(arguments) for _ in range(WINDOWS)]
    seconds = statistics.median(seconds for seconds, _ in costs)
    return {"seconds": round(seconds, 2), "peak_mb": max(peak for _, peak in costs)}


def memory(workload: Workload) -> Iterator[dict[str, Any]]:
    """Peak memory of quickstart's pre-training on its text ten times over, against once."""
    text = fofe_arguments(workload, "quick").given["text"]
    flagfile = "fofe_sample" if workload.sample else "fofe_quick"
    peaks = {}
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch, "data")  # the resources, without the cache of tokenised text
            data.mkdir()
            for record in store.data_dir().glob(f"*/{store.RECORD}"):
                (data / record.parent.name).symlink_to(record.parent.resolve())
            flags = [
                f"--flagfile={flagfile}",
                f"--text={','.join(text * copies)}",
                "--max_steps=200",
            ]
            command = ["-m", "experiments.fofe_pretrain", *flags, f"--model_dir={scratch}/run"]
            peaks[f"text x{copies}"] = timed(command, WSD_DATA_DIR=str(data))[1]
    ratio = round(peaks["text x10"] / peaks["text x1"], 3)
    yield {"name": "fofe_memory_at_ten_times", "ratio": ratio, "peak_mb": peaks}
