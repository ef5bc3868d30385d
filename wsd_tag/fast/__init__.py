"""Applying the fast model, in NumPy. `fofe_wsd.fast` trains it."""

from pathlib import Path

COMPACT = "compact.npz"  # the whole model
SHIPPED = Path(__file__).with_name(COMPACT)
