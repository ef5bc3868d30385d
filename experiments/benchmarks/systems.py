"""Targets a second for each system, from ALL's tokenised sentences to its answers."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from common.corpora.task import TaskSettings, load_task
from common.resources import load
from common.training.folder import RunFolder
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.contender import measure
from experiments.benchmarks.tagging import pywsd, synset_of
from experiments.benchmarks.workloads import Workload
from experiments.rows import folder_name
from wsd_tag.records import targets_of

_TRAINED = ("bilstm", "can_w", "can_s", "hcan", "fofe_knn", "accurate_base", "accurate")
_SECONDS = 2.0


def _rate(work: Callable[[], object], count: int) -> float:
    start, passes = time.perf_counter(), 0
    while time.perf_counter() - start < _SECONDS:
        work()
        passes += 1
    return round(passes * count / (time.perf_counter() - start), 1)


def _home(workload: Workload, name: str) -> Path:
    return Path(workload.runs, folder_name(name))


def one(workload: Workload, name: str) -> dict[str, Any]:
    """Loading and a warm-up on a tenth of the sentences are not counted."""
    from experiments.baselines.makers import BASELINES
    from experiments.predict import load_system

    system: Any
    if name in BASELINES:
        vectors = load.vectors("prepared", 300).value
        system = BASELINES[name](load_task(TaskSettings(held_out=0)), lambda: vectors)
    else:
        system = load_system(None if name == "fast" else str(_home(workload, name)))
    sentences = load.corpus("ALL").value
    count, warm_up = len(targets_of(sentences)), sentences[: len(sentences) // 10]
    system.predict(warm_up)
    rates = {"targets/s": _rate(lambda: system.predict(sentences), count)}
    if name == "accurate":
        encoder = system.bare_encoder(RunFolder(_home(workload, name), writable=False), sentences)
        rates["bare encoder"] = _rate(encoder, count)
    return rates


def _peers(workload: Workload) -> Iterator[Line]:
    """Both get each target's lemma and part of speech. An instance with no answer is wrong."""
    from nltk.wsd import lesk

    from experiments.benchmarks.pywsd_peer import name
    from wsd_tag.tagging.synsets import nltk_wordnet

    inventory, wordnet = load.inventory("wordnet").value, nltk_wordnet()
    asked = [(s.words, t) for s in load.corpus("ALL").value for t in s.targets]
    golds = [{synset_of(inventory, t.lemma, t.pos, key) for key in t.senses} for _, t in asked]

    def line(system: str, answers: list[str], rate: float) -> Line:
        f1 = 100 * sum(map(set.__contains__, golds, answers, strict=True)) / len(golds)
        return {"name": system, "targets/s": round(rate, 1), "f1": round(f1, 1)}

    def with_nltk() -> list[str]:
        return [name(lesk(w, t.lemma, synsets=wordnet.synsets(t.lemma, t.pos))) for w, t in asked]

    yield line("nltk.wsd.lesk", with_nltk(), _rate(with_nltk, len(asked)))
    if workload.pywsd:
        run = pywsd(workload, questions=[(" ".join(w), t.lemma, t.pos) for w, t in asked])
        yield line("pywsd", run["answers"], len(asked) / run["seconds"])


def systems(workload: Workload) -> Iterator[Line]:
    """Of the trained models, those that have a finished run in `workload.runs`."""
    from experiments.baselines.makers import BASELINES

    trained = [name for name in _TRAINED if (_home(workload, name) / "result.json").exists()]
    rates = {}
    for name in (*BASELINES, *trained, "fast"):
        rates[name] = measure("systems.one", workload, name)
        yield {"name": name, **rates[name]}
    yield from _peers(workload)
    if accurate := rates.get("accurate"):
        for name, ours, theirs in (
            ("fast_vs_accurate", rates["fast"]["targets/s"], accurate["targets/s"]),
            ("accurate_vs_encoder", accurate["targets/s"], accurate["bare encoder"]),
        ):
            yield {"name": name, "ratio": round(ours / theirs, 2)}
