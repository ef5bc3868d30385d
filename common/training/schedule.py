"""How many steps a run takes, and how its learning rates change over them."""

from common.training.settings import TrainingSettings


def total_steps(settings: TrainingSettings, steps_per_epoch: int) -> int:
    """The run's length, unless it stops early."""
    total = settings.epochs * steps_per_epoch
    if settings.max_steps >= 0:
        return min(total, settings.max_steps)
    return total


def rate_scale(step: int, total: int, settings: TrainingSettings) -> float:
    """What multiplies the learning rates at `step`, which counts from 0."""
    warmed = min(1.0, (step + 1) / (settings.warmup_steps + 1))
    if settings.schedule == "linear":
        return warmed * (1 - step / total)
    return warmed
