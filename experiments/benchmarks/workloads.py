"""What a contender is to work on, and how its rate is timed."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

WINDOWS = 5


class Workload(NamedTuple):
    """With `sample`, the embedded data and tiny models stand in, to test the benchmark itself."""

    sample: bool = False
    stream: str = ""  # the folder of the tokenised text
    pywsd: str = ""  # a Python that has it
    runs: str = ""  # the folder of run folders

    def interleaved(
        self, works: Sequence[Callable[[], float]], seconds: float = 2.0
    ) -> list[list[float]]:
        """For each of `works`, items a second in `WINDOWS` windows, taken in turns after a warm-up.

        A work does some items and returns how many. A window lasts at least `seconds`.
        """

        def window(work: Callable[[], float]) -> float:
            done, start = 0.0, time.perf_counter()
            while not done or time.perf_counter() - start < seconds * (not self.sample):
                done += work()
            return done / (time.perf_counter() - start)

        for work in works:
            work()  # traces and compiles
            if seconds:
                window(work)
        rounds = [[window(work) for work in works] for _ in range(1 if self.sample else WINDOWS)]
        return [list(rates) for rates in zip(*rounds, strict=True)]

    def rates(self, work: Callable[[], float], seconds: float = 2.0) -> list[float]:
        return self.interleaved([work], seconds)[0]
