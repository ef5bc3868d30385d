"""Trains accurate models one after another, and calibrates the mean of their scores.

python -m experiments.hcan_train --flagfile=accurate_cpu --model_dir=runs/accurate

The same command resumes. Every member gets this command's corpora, and any training flag that you
give here; its flagfile sets the rest.
"""

import dataclasses
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from common.corpora.task import Task, TaskSettings
from common.errors import WsdError
from common.startup import load_tensorflow
from common.training.folder import ANSWERS, MANIFEST, RESULT, RunFolder
from common.training.settings import (
    DeviceSettings,
    FolderSettings,
    PrecisionSettings,
    TrainingSettings,
)
from experiments import cli, runs
from hcan.accurate.settings import EnsembleSettings, member_path

SETTINGS = (FolderSettings, TaskSettings, EnsembleSettings, TrainingSettings, PrecisionSettings)
Trained = tuple[dict[str, Any] | None, Task]


def train(argv: Sequence[str], train_member: Callable[[Sequence[str]], Trained]) -> Trained:
    arguments = cli.parse(argv, __doc__, *SETTINGS)
    path, flagfiles = arguments.required("model_dir"), arguments.settings(EnsembleSettings).members
    names = tuple(Path(flagfile).stem for flagfile in flagfiles)
    if len(set(names)) < len(names):
        raise WsdError("--members: two flagfiles have the same name")
    for flagfile in flagfiles:
        if cli.peek([f"--flagfile={flagfile}"], "model") != "accurate":
            raise WsdError(f"--members: {flagfile} lacks --model=accurate")

    load_tensorflow()
    from common.training import devices
    from hcan.accurate.ensemble import MODEL, Ensemble

    if devices.strategy_name(DeviceSettings()) == "multi_worker":
        raise WsdError(f"$TF_CONFIG: train each member into {path}/members/NAME, then unset it")
    task_settings = arguments.settings(TaskSettings)
    precision = arguments.settings(PrecisionSettings)
    settings = [task_settings, EnsembleSettings(members=names), precision]
    # Members that held out other documents would have trained on the calibration's data.
    shared = dataclasses.asdict(task_settings) | arguments.given
    flags = [f"--{name}={shared[name]}" for name in shared.keys() - {"model", "members"}]
    folder = RunFolder(path)
    with runs.claimed_until_finished(folder):
        # The members compare the data.
        folder.check(MODEL, settings, folder.manifest()["data"] if folder.has(MANIFEST) else {})
        progress = []
        for name, flagfile in zip(names, flagfiles, strict=True):
            home = f"--model_dir={folder.file(member_path(name))}"
            result, task = train_member([f"--flagfile={flagfile}", *flags, home])
            progress.append((result or {})["training"])
        if not folder.has(RESULT):
            started, system = time.monotonic(), Ensemble(folder, names, precision.precision)
            dev = system.calibrate(task)
            folder.record(MODEL, settings, task.provenance)
            system.save(folder)
            totals = {
                key: sum(p[key] for p in progress) for key in ("step", "best_step", "seconds")
            }
            totals["seconds"] += time.monotonic() - started
            result = {
                "commit": runs.commit(),
                "hardware": devices.hardware(),
                "dtype_policy": devices.dtype_policy(precision.precision),
                "training": totals,
                "dev": dev,
                **runs.tested(system, task, folder, ANSWERS),
            }
            folder.write_json(RESULT, result)
        return folder.read_json(RESULT, dev=dict), task
