"""The settings of an ensemble."""

import dataclasses

from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class EnsembleSettings(Settings):
    model: str = setting("ensemble", "Selects these flags.", choices=("ensemble",))
    members: tuple[str, ...] = setting(
        ("accurate_base", "accurate_large"), "A flagfile with --model=accurate for each member."
    )


def member_path(name: str) -> str:
    """A member's run folder, within the ensemble's."""
    return f"members/{name}"
