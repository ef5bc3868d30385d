"""Settings of the training loop and of the hardware that it runs on."""

import dataclasses
import re

from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class TrainingSettings(Settings):
    seed: int = setting(0, "Seeds the weights, batches and dropout.", at_least=0, below=2**31)
    epochs: int = setting(4, "Passes over the training data, at most.", at_least=1)
    max_steps: int = setting(
        -1, "Ends training after this many steps; -1 for no limit.", at_least=-1
    )
    learning_rate: float = setting(0.001, "Adam's learning rate.", above=0)
    row_learning_rate: float = setting(
        0.001, "Adam's learning rate for tables with a row for each word or sense.", above=0
    )
    row_epsilon: float = setting(
        1e-8, "Adam's ε for those tables; a larger one spares rows with tiny gradients.", above=0
    )
    schedule: str = setting(
        "constant",
        "linear lowers the rates to zero by the last step.",
        choices=("constant", "linear"),
    )
    warmup_steps: int = setting(0, "Steps over which the rates rise from zero.", at_least=0)
    row_updates: bool = setting(True, "Update only the table rows that a step has read.")
    eval_steps: int = setting(0, "Steps between evaluations; 0 for once an epoch.", at_least=0)
    monitor: str = setting(
        "f1",
        "The development figure that picks the best model; none keeps the latest.",
        choices=("f1", "loss", "none"),
    )
    patience: int = setting(5, "Evaluations without a gain before training stops.", at_least=1)
    checkpoint_seconds: float = setting(
        120.0, "Time between checkpoints; each evaluation also makes one.", at_least=0, free=True
    )
    profile_steps: str = setting(
        "", "A,B writes a trace of steps A to B, from 1, for TensorBoard's profiler.", free=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.profile_steps and not self.profiled_steps:
            raise WsdError(
                f"--profile_steps={self.profile_steps}: must be two steps A,B with 1 <= A <= B"
            )

    @property
    def profiled_steps(self) -> range:
        """The steps that `profile_steps` names, counted from 0."""
        match = re.fullmatch(r"([1-9][0-9]{0,17}), *([0-9]{1,18})", self.profile_steps)
        return range(int(match[1]) - 1, int(match[2])) if match else range(0)


@dataclasses.dataclass(frozen=True)
class PrecisionSettings(Settings):
    precision: str = setting(
        "auto",
        "Of matrix products. auto is bfloat16 where the hardware has it.",
        choices=("auto", "float32", "bfloat16"),
    )


@dataclasses.dataclass(frozen=True)
class DeviceSettings(PrecisionSettings):
    strategy: str = setting(
        "auto",
        "auto looks at --tpu, then $TF_CONFIG, then the number of GPUs.",
        choices=("auto", "one_device", "mirrored", "multi_worker", "tpu"),
        free=True,
    )
    tpu: str = setting("", "A TPU's name or address; local on a TPU VM.", free=True)
    logical_cpus: int = setting(
        1,
        "Splits the CPU into devices, to try mirrored without GPUs.",
        at_least=1,
        at_most=64,
        free=True,
    )
    xla: bool = setting(
        False, "Compile whole steps with XLA, on static shapes. Always so on a TPU.", free=True
    )
    steps_per_call: int = setting(
        0,
        "Steps between returns to Python. 0 is 10 on GPUs and 1 on a CPU. Always 1 with XLA.",
        at_least=0,
        free=True,
    )
