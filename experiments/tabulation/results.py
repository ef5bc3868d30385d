"""A folder of results: NAME.key.gz and NAME.json, and NAME.seedN.* for further seeds."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.formats.keys import key_bytes, read_keys
from common.scoring import credit_for
from experiments.outputs import Output, answer_ids
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import Answers

PUBLISHED = Path(__file__).parent.parent / "results"


class Result(NamedTuple):
    credit: np.ndarray  # [seeds, instances], in per cent and in the gold file's order
    record: dict[str, Any]  # the first seed's


def stem(name: str, seed: int) -> str:
    return f"{name}.seed{seed}" if seed else name


def is_finished(folder: Path, name: str, seed: int) -> bool:
    return _is_record(folder / f"{stem(name, seed)}.json")


def require_room(folder: Path, name: str, seed: int, overwrite: bool) -> None:
    """Refuses, before a result is made, a folder in which `save` would find other files."""
    Output(folder / f"{stem(name, seed)}.json", "a result", _is_record, overwrite)
    Output(folder / f"{stem(name, seed)}.key.gz", "answers", _is_key_file, overwrite)


def save(
    folder: Path,
    name: str,
    seed: int,
    answers: Answers,
    record: dict[str, Any],
    overwrite: bool = False,
) -> None:
    """The record comes last. Answers without one are ours if they are these very answers."""
    if answers:
        path = folder / f"{stem(name, seed)}.key.gz"
        output = Output(path, "these answers", lambda p: read_keys(p) == answers, overwrite)
        output.write(key_bytes(answers, path.name))
    output = Output(folder / f"{stem(name, seed)}.json", "a result", _is_record, overwrite)
    output.write((json.dumps(record, indent=1) + "\n").encode())


def _is_key_file(path: Path) -> bool:
    return bool(answer_ids(path))


def _is_record(path: Path) -> bool:
    try:
        record = read_record(path)
    except WsdError:
        return False
    return isinstance(record, dict) and record.keys() >= {"name", "seed", "command"}


def read_results(folder: Path, gold: Answers) -> dict[str, Result]:
    """Each instance must be answered, so that F1 is the mean of the credit."""
    if not folder.is_dir():
        raise WsdError(f"{folder}: no such folder")
    credits: dict[str, list[list[float]]] = {}
    for path in sorted(folder.glob("*.key.gz")):
        answers = read_keys(path)
        if unanswered := gold.keys() - answers.keys():
            raise WsdError(f"{path}: {len(unanswered)} instances of ALL have no answer")
        credit = [credit_for(answers[id], senses) for id, senses in gold.items()]
        name = re.sub(r"(\.seed\d+)?\.key\.gz$", "", path.name)
        credits.setdefault(name, []).append(credit)
    return {
        name: Result(100 * np.array(seeds), read_record(folder / f"{name}.json"))
        for name, seeds in credits.items()
    }


def read_record(path: Path) -> dict[str, Any]:
    with reading(path, ValueError):
        return json.loads(path.read_bytes()) if path.exists() else {}


def read_measurements(path: Path) -> list[dict[str, Any]]:
    """What `experiments.benchmark --json` printed; nothing if the file is absent."""
    if not path.exists():
        return []
    with reading(path, ValueError):
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
