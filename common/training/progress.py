"""How far a run has come."""

import dataclasses


@dataclasses.dataclass
class Progress:
    """Batches are a function of the step, so the step is all that the input needs to resume."""

    step: int = 0  # how many have been taken
    examples: float = 0.0
    seconds: float = 0.0
    best_step: int = -1
    best: dict[str, float] = dataclasses.field(default_factory=dict)  # development figures
    stale: int = 0  # evaluations since the best
    finished: bool = False

    @property
    def checkpoint(self) -> str:
        """Its checkpoint's name. A finished run keeps none."""
        return "" if self.finished else f"step-{self.step}"
