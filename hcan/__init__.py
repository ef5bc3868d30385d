"""The hierarchical co-attention network (Luo et al.)."""

import os

import wsd_tag
from wsd_tag import kinds

kinds.register("hcan", "hcan.paper.kind:HcanKind")
kinds.register("accurate", "hcan.accurate.kind:AccurateKind")
kinds.register("ensemble", "hcan.ensemble.kind:EnsembleKind")


def load(folder: str | os.PathLike[str]) -> wsd_tag.Tagger:
    """A tagger for raw text, with the model in a run folder."""
    return wsd_tag.load(folder)
