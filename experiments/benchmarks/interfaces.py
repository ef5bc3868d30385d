"""Each way to call a shipped model, beside `tag_many`: on one sentence, and on much text.

Each runs in a process of its own. For the large input, the time includes start-up.
"""

import csv
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import wsd_tag
from common.resources import store
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.shell import timed
from experiments.benchmarks.tagging import SENTENCE
from experiments.benchmarks.workloads import Workload

_WORDS, _SAMPLE_WORDS = 1_000_000, 300
_TEXT_WORDS = 60  # as in a support ticket
_CALLS = 200
_CLICK_SPACING = 50  # characters
_COMMANDS = {  # the flags, and which of the files is read
    "wsd-tag": ([], "texts.txt"),
    "wsd-tag --lines": (["--lines"], "texts.txt"),
    "wsd-tag --column, CSV": (["--column=text", "--id=id", "--format=csv"], "texts.csv"),
    "wsd-tag --format=conllu": (["--format=conllu"], "texts.txt"),
    "wsd-tag --format=html": (["--format=html"], "texts.txt"),
}
type _Work = Callable[[list[str]], object]


def _work(model: str, name: str) -> _Work:
    """A function that gets the words of all its texts through one interface, and keeps none."""
    tagger = wsd_tag.load(model)

    def spans(texts: list[str]) -> None:
        text = "\n".join(texts)
        words = re.finditer(r"\w{6,}", text)
        tagger.tag_spans(text, (word.span() for word in words))

    def clicks(texts: list[str]) -> None:
        text = "\n".join(texts)
        for offset in range(0, len(text), _CLICK_SPACING):
            tagger.word_at(text, offset)

    if name == "spaCy, blank":
        import spacy

        pipeline = spacy.blank("en")
        pipeline.add_pipe("wsd", config={"model": model})
        return lambda texts: sum(map(len, pipeline.pipe(texts)))
    if name == "spaCy's tokeniser alone":
        import spacy

        bare = spacy.blank("en")
        return lambda texts: sum(map(len, bare.pipe(texts)))
    if name == "adapted":
        start = SENTENCE.index("bank")
        tagger = tagger.adapted([(SENTENCE, start, start + len("bank"), "lender")])
    jobs = 2 if name == "two jobs" else 1
    works: dict[str, _Work] = {"tag_spans": spans, "word_at": clicks}
    return works.get(name, lambda texts: sum(map(len, tagger.tag_many(texts, jobs))))


def _texts(word_count: int) -> list[str]:
    """News text that the model never trained on."""
    files = [*store.folder("abc").glob("*.txt"), *store.folder("reuters").glob("t*/*")]
    text = " ".join(path.read_text("latin-1") for path in sorted(files)).replace("\0", "")
    words = text.split()[:word_count]
    return [" ".join(words[at : at + _TEXT_WORDS]) for at in range(0, len(words), _TEXT_WORDS)]


def _call_milliseconds(model: str, name: str, calls: int) -> float:
    """Each call has a new text, so that none is answered from a cache."""
    work = _work(model, name)
    work([SENTENCE])
    started = time.perf_counter()
    for number in range(calls):
        work([f"{SENTENCE} {number}"])
    return round(1000 * (time.perf_counter() - started) / calls, 2)


def _round_trip_milliseconds(model: str, calls: int) -> float:
    command = [sys.executable, "-m", "experiments.tag", f"--model={model}", "--lines"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        times = []
        for number in range(calls + 1):
            process.stdin.write(f"{SENTENCE} {number}\n".encode())
            process.stdin.flush()
            json.loads(process.stdout.readline())
            times.append(time.perf_counter())
    return round(1000 * (times[-1] - times[0]) / calls, 2)


def interfaces(workload: Workload, model: str) -> Iterator[Line]:
    word_count, calls = (_SAMPLE_WORDS, 2) if workload.sample else (_WORDS, _CALLS)
    texts = _texts(word_count)
    names = ["tag_many", "tag_spans", "word_at", "adapted"]
    if importlib.util.find_spec("spacy"):
        names += ["spaCy, blank", "spaCy's tokeniser alone"]

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "texts.txt").write_text("\n".join(texts), encoding="utf-8")
        with Path(scratch, "texts.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        usual_seconds = 0.0

        def line(name: str, arguments: list[object], **more: float) -> Line:
            nonlocal usual_seconds
            seconds, peak = timed(arguments)
            usual_seconds = usual_seconds or seconds  # the first is tag_many
            figures = {"words/s": round(word_count / seconds), "peak_mb": peak, **more}
            return {"name": name, "cost": round(seconds / usual_seconds, 2), **figures}

        def program(name: str) -> list[object]:
            return ["-m", __name__, model, name, Path(scratch, "texts.txt")]

        for name in names:
            # Not in this process, whose size would count towards each child's peak memory.
            command = [sys.executable, "-m", __name__, model, name, "--calls", str(calls)]
            yield line(name, program(name), sentence_ms=float(subprocess.check_output(command)))
        for name, (flags, file_name) in _COMMANDS.items():
            more = (
                {"sentence_ms": _round_trip_milliseconds(model, calls)}
                if "--lines" in flags
                else {}
            )
            arguments = [
                "-m",
                "experiments.tag",
                f"--model={model}",
                *flags,
                Path(scratch, file_name),
            ]
            yield line(name, [*arguments], **more)
        two_jobs = line("two jobs", program("two jobs"))
        yield two_jobs
        if hasattr(os, "sched_setaffinity"):
            one_core = line("tag_many on one core", program("one core"))
            yield one_core
            ratio = round(two_jobs["words/s"] / one_core["words/s"], 2)
            yield {"name": "two_jobs_vs_one_core", "ratio": ratio}


def _main(model: str, name: str, path: str) -> None:
    if name == "one core" and len(cores := os.sched_getaffinity(0)) > 1:
        # A new program, as libraries count the cores when they are imported.
        os.sched_setaffinity(0, {min(cores)})
        os.execv(sys.executable, sys.orig_argv)
    _work(model, name)(Path(path).read_text("utf-8").split("\n"))


if __name__ == "__main__":
    match sys.argv[1:]:
        case [model, name, "--calls", calls]:
            print(_call_milliseconds(model, name, int(calls)))
        case [model, name, path]:
            _main(model, name, path)
