"""The data folder: one subfolder for each resource, with a record of where it came from."""

import json
import os
from pathlib import Path
from typing import Any

from common.resources import catalog
from wsd_tag.data_dir import RECORD as RECORD
from wsd_tag.data_dir import data_dir as data_dir
from wsd_tag.data_dir import is_prepared as is_prepared
from wsd_tag.errors import WsdError, reading

SAMPLE = Path(__file__).with_name("sample")


def work_dir() -> Path:
    """Where preparing keeps its lock and unfinished work. All that is in it is this project's."""
    return data_dir() / ".fofe-hcan"


def folder(name: str) -> Path:
    if not is_prepared(name):
        flag = "" if name in catalog.USUAL_RESOURCES else f" --resources={name}"
        command = f"python -m experiments.prepare_data{flag}"
        raise WsdError(f"{data_dir() / name}: not prepared; run {command}")
    return data_dir() / name


def record(name: str) -> dict[str, Any]:
    """The resource's `source`, its `fingerprint`, and what was counted when it was prepared."""
    path = folder(name) / RECORD
    with reading(path, ValueError):
        facts = json.loads(path.read_bytes())
    if not isinstance(facts, dict) or not {"source", "fingerprint"} <= facts.keys():
        raise WsdError(f"{path}: not a record of prepared data; set WSD_DATA_DIR to another folder")
    return facts


def provenance(name: str) -> dict[str, str]:
    """What a run records about a resource."""
    return {key: value for key, value in record(name).items() if key in ("source", "fingerprint")}


def local_evaluation_dir() -> Path | None:
    named = os.environ.get("WSD_EVAL_DIR")
    return Path(named).expanduser() if named else None


def has_evaluation() -> bool:
    return bool(local_evaluation_dir()) or is_prepared("evaluation")


def evaluation_file(name: str, suffix: str = "data.xml") -> Path:
    """A file of the evaluation set `name`, such as semeval2007 or ALL."""
    return (local_evaluation_dir() or folder("evaluation")) / name / f"{name}.{suffix}"
