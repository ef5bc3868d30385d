"""Reading a generated corpus of OMSTI's size and shape, and a tenth of it."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.shell import timed
from experiments.benchmarks.workloads import Workload

_INSTANCES = 900_000
_SENTENCE_WORDS = 36  # beside its one instance
_VOCABULARY = 200_000
_READ = "import sys; from common.resources import load; load.corpus(sys.argv[1])"


def large_corpus(workload: Workload) -> Iterator[Line]:
    """Whole processes: one that reads the corpus, and one that converts it to JSON Lines."""
    most = 100 if workload.sample else _INSTANCES
    for instances in (most // 10, most):
        with tempfile.TemporaryDirectory() as folder:
            corpus = Path(folder, "large.data.xml")
            _generate(corpus, Path(folder, "large.gold.key.txt"), instances)
            size = {"instances": instances, "file_mb": round(corpus.stat().st_size / 1e6)}
            jobs: dict[str, list[object]] = {
                "read": ["-c", _READ, corpus],
                "convert": ["-m", "experiments.convert", corpus, Path(folder, "large.jsonl")],
            }
            for name, arguments in jobs.items():
                seconds, peak = timed(arguments)
                yield {"name": name, **size, "seconds": round(seconds, 1), "peak_mb": peak}


def _generate(corpus: Path, key: Path, instances: int) -> None:
    """All of it is one <text>, and its words' frequencies follow Zipf's law."""
    rng = random.Random(0)
    words = [f'<wf lemma="w{rank}" pos="NOUN">w{rank}</wf>\n' for rank in range(_VOCABULARY)]
    with corpus.open("w") as text, key.open("w") as labels:
        text.write('<corpus><text id="d">\n')
        for number in range(instances):
            ranks = [int(_VOCABULARY ** rng.random()) - 1 for _ in range(_SENTENCE_WORDS)]
            text.write(f'<sentence id="d.s{number}">\n{"".join(words[rank] for rank in ranks)}')
            text.write(f'<instance id="d.s{number}.t0" lemma="bank" pos="NOUN">bank</instance>\n')
            text.write("</sentence>\n")
            labels.write(f"d.s{number}.t0 bank%1:14:00::\n")
        text.write("</text></corpus>\n")
