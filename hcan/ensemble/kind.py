"""The declaration of an ensemble: it trains its members in turn, and calibrates their mean score.

Every member gets the ensemble's corpora, and any training flag that the ensemble was given. Its own
flagfile sets the rest. With --init_from, each starts from that ensemble's member of its name.
"""

import dataclasses
import time
from pathlib import Path
from typing import Any

from common.corpora.task import TaskSettings
from common.runs import course, start
from common.runs.kind import Kind, Outcome
from common.runs.results import commit, scored_on_test, write_final_scores
from common.startup import undisturbed
from common.training.folder import RESULT, RunFolder
from common.training.settings import DeviceSettings, PrecisionSettings, TrainingSettings
from hcan.ensemble.settings import EnsembleSettings, member_path
from wsd_tag import kinds
from wsd_tag.arguments import Arguments
from wsd_tag.command import flags
from wsd_tag.errors import WsdError
from wsd_tag.folder import MANIFEST, FolderSettings
from wsd_tag.instances import Ranker
from wsd_tag.settings import Settings

_MEMBER_KIND = "accurate"


class EnsembleKind(Kind):
    settings = (EnsembleSettings,)

    @property
    def recorded_settings(self) -> tuple[type[Settings], ...]:
        return TaskSettings, EnsembleSettings, start.StartSettings, PrecisionSettings

    @property
    def all_settings(self) -> tuple[type[Settings], ...]:
        return FolderSettings, *self.recorded_settings, TrainingSettings

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from hcan.ensemble.system import Ensemble

        return Ensemble.load(folder, precision)

    def trained_folders(self, folder: RunFolder) -> list[RunFolder]:
        names = EnsembleSettings.from_values(folder.manifest()["settings"]).members
        return [RunFolder(folder.file(member_path(name)), writable=False) for name in names]

    @undisturbed()
    def train(self, arguments: Arguments) -> Outcome:
        folder = RunFolder(arguments.required("model_dir"))
        arguments = course.as_begun(arguments, self.recorded_settings, folder)
        arguments = start.inheriting(self.name, self.settings, arguments)
        members = _member_arguments(arguments, folder)
        self.require_backend()
        _require_one_worker(folder)
        # The manifest holds the members' names, in place of their flagfiles.
        arguments = arguments.with_values({"members": tuple(members)})
        settings = [arguments.settings(group) for group in self.recorded_settings]
        with course.claimed_until_finished(folder):
            # Only the settings are checked here, as each member checks the data for itself.
            stored_data = folder.manifest()["data"] if folder.has(MANIFEST) else {}
            folder.check(self.name, settings, stored_data)
            outcomes = [kinds.declared(_MEMBER_KIND).train(own) for own in members.values()]
            task = outcomes[-1].task
            was_finished = folder.has(RESULT)
            if not was_finished:
                # The manifest comes first, as a folder with weights but no manifest is refused.
                folder.record(self.name, settings, task.provenance)
                result = _calibrated(arguments, outcomes, folder)
                write_final_scores(folder, result)
                folder.write_json(RESULT, result)
            return Outcome(folder.read_json(RESULT, dev=dict), task, was_finished)


def _member_arguments(arguments: Arguments, folder: RunFolder) -> dict[str, Arguments]:
    """By each member's name, which is that of its flagfile."""
    # Members that held out other documents would have trained on the calibration's data.
    shared = dataclasses.asdict(arguments.settings(TaskSettings)) | arguments.given
    for field in dataclasses.fields(EnsembleSettings):
        shared.pop(field.name, None)
    groups = kinds.declared(_MEMBER_KIND).all_settings
    members = {}
    for flagfile in arguments.settings(EnsembleSettings).members:
        name = Path(flagfile).stem
        argv = [f"--flagfile={flagfile}"]
        if name in members:
            raise WsdError("--members: two flagfiles have the same name")
        if flags.peek(argv, "model", arguments.bundled) != _MEMBER_KIND:
            raise WsdError(f"--members: {flagfile} lacks --model={_MEMBER_KIND}")
        own = flags.parse(argv, "", *groups, bundled=arguments.bundled)
        members[name] = own.with_values(shared | {"model_dir": folder.file(member_path(name))})
        if source := start.source_of(arguments):
            members[name] = members[name].with_values({"init_from": source.file(member_path(name))})
    return members


def _require_one_worker(folder: RunFolder) -> None:
    from common.training import devices

    if devices.strategy_name(DeviceSettings()) == "multi_worker":
        raise WsdError(
            f"$TF_CONFIG: train each member into {folder.path}/members/NAME, then unset it"
        )


def _calibrated(arguments: Arguments, members: list[Outcome], folder: RunFolder) -> dict[str, Any]:
    """Fits and saves the calibration, and returns the ensemble's result."""
    from common.glosses.calibration import calibrate
    from common.training import devices
    from hcan.ensemble.system import Ensemble

    started = time.monotonic()
    task = members[-1].task  # they all have the same one
    precision = arguments.settings(PrecisionSettings).precision
    system = Ensemble(folder, arguments.settings(EnsembleSettings).members, precision)
    dev = calibrate(system, task)
    system.save(folder)
    trainings = [member.result["training"] for member in members if member.result]
    totals = {}
    for figure in ("step", "best_step", "seconds"):
        totals[figure] = sum(training[figure] for training in trainings)
    totals["seconds"] += time.monotonic() - started
    return {
        "commit": commit(),
        "hardware": devices.hardware(),
        "dtype_policy": devices.dtype_policy(precision),
        "training": totals,
        "dev": dev,
        **scored_on_test(system, task, folder),
    }
