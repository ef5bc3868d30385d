"""A folder of results: NAME.key.gz and NAME.json, and NAME.seedN.* for further seeds."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.corpora.keys import read_keys, write_keys
from common.corpora.records import Answers
from common.errors import WsdError, reading
from common.files import staged
from common.scoring import credit_for

PUBLISHED = Path(__file__).parent.parent / "results"


class Result(NamedTuple):
    credit: np.ndarray  # [seeds, instances], in per cent and in the gold file's order
    record: dict[str, Any]  # the first seed's


def stem(name: str, seed: int) -> str:
    return f"{name}.seed{seed}" if seed else name


def is_finished(folder: Path, name: str, seed: int) -> bool:
    return (folder / f"{stem(name, seed)}.json").exists()


def save(folder: Path, name: str, seed: int, answers: Answers, record: dict[str, Any]) -> None:
    if answers:
        write_keys(answers, folder / f"{stem(name, seed)}.key.gz")
    with staged(folder / f"{stem(name, seed)}.json") as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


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
        credits.setdefault(re.sub(r"(\.seed\d+)?\.key\.gz$", "", path.name), []).append(credit)
    return {
        name: Result(100 * np.array(seeds), read_record(folder / f"{name}.json"))
        for name, seeds in credits.items()
    }


def read_record(path: Path) -> dict[str, Any]:
    with reading(path, ValueError):
        return json.loads(path.read_bytes()) if path.exists() else {}
