"""From contenders' rates to a ratio."""

import importlib.util
import logging
import statistics
from collections.abc import Mapping
from typing import Any

log = logging.getLogger(__name__)
PRECISIONS = ("bfloat16", "float32")
Line = dict[str, Any]
Sides = Mapping[str, dict[str, float]]


def sides(
    runs: Mapping[str, dict[str, Any]], key: str, suffix: str = ""
) -> dict[str, dict[str, float]]:
    """The median, range and peak memory of each run's rates `key`."""
    return {
        label + suffix: {
            "median": round(statistics.median(run[key]), 1),
            "min": round(min(run[key]), 1),
            "max": round(max(run[key]), 1),
            "peak_mb": run["peak_mb"],
        }
        for label, run in runs.items()
    }


def fastest(sides: Sides) -> str:
    return max(sides, key=lambda label: sides[label]["median"])


def versus(name: str, unit: str, ours: Sides, peers: Sides, others: Sides | None = None) -> Line:
    """Sets our faster precision against the peer's fastest variant."""
    mine, theirs = fastest(ours), fastest(peers)
    return {
        "name": name,
        "ratio": round(ours[mine]["median"] / peers[theirs]["median"], 3),
        "unit": unit,
        "ours": mine,
        "peer": theirs,
        "rates": {**ours, **peers, **(others or {})},
    }


def has_torch() -> bool:
    found = importlib.util.find_spec("torch") is not None
    if not found:
        log.warning("PyTorch's ratios are left out; install the benchmark extra to have them")
    return found
