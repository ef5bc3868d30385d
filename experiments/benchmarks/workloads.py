"""What a contender is to work on, and how its rate is timed."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wsd_tag.shipped import MODELS

WINDOWS = 5
_WINDOW_STEPS = 20


class Workload(NamedTuple):
    """With `sample`, the embedded data and tiny models stand in, to test the benchmark itself."""

    sample: bool = False
    stream: str = ""  # the folder of the tokenised text
    pywsd: str = ""  # a Python that has it
    runs: str = ""  # the folder of run folders
    treebank: str = ""  # a CoNLL-U file
    models: tuple[str, ...] = tuple(MODELS)  # the shipped ones that are wanted

    def interleaved(
        self, works: Sequence[Callable[[], float]], seconds: float = 2.0
    ) -> list[list[float]]:
        """For each of `works`, items a second in `WINDOWS` windows, taken in turns after a warm-up.

        A work does some items and returns how many. A window lasts at least `seconds`.
        """
        least_seconds = 0.0 if self.sample else seconds
        for work in works:
            work()  # traces and compiles
            if seconds:
                _rate_in_window(work, least_seconds)
        rates: list[list[float]] = [[] for _ in works]
        for _ in range(1 if self.sample else WINDOWS):
            for work, own_rates in zip(works, rates, strict=True):
                own_rates.append(_rate_in_window(work, least_seconds))
        return rates

    def rates(self, work: Callable[[], float], seconds: float = 2.0) -> list[float]:
        return self.interleaved([work], seconds)[0]

    def steps_as_one(self, step: Callable[[], float]) -> Callable[[], float]:
        """For batches of uneven cost. With no `seconds`, every window then has the same steps."""
        steps = 1 if self.sample else _WINDOW_STEPS
        return lambda: sum(step() for _ in range(steps))


def _rate_in_window(work: Callable[[], float], least_seconds: float) -> float:
    start = time.perf_counter()
    done = work()
    while time.perf_counter() - start < least_seconds:
        done += work()
    return done / (time.perf_counter() - start)
