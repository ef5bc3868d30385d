"""What every command here shares: flags, the bundled flagfiles, and one-line errors."""

import functools
from pathlib import Path

import fofe_wsd  # noqa: F401  (each enters its kinds, so that a checkout works without an install)
import hcan  # noqa: F401
from wsd_tag.command import flags
from wsd_tag.command.console import run

__all__ = ["CONFIGS", "parse", "peek", "run"]

CONFIGS = Path(__file__).with_name("configs")
parse = functools.partial(flags.parse, bundled=CONFIGS)
peek = functools.partial(flags.peek, bundled=CONFIGS)
