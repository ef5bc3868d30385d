"""Where prepared data is."""

import os
from pathlib import Path

import platformdirs

RECORD = "source.json"


def data_dir() -> Path:
    named = os.environ.get("WSD_DATA_DIR")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("fofe-hcan")


def is_prepared(name: str) -> bool:
    return (data_dir() / name / RECORD).exists()
