"""Targets a second for each system, from ALL's tokenised sentences to its answers."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from common.corpora.task import TaskSettings, load_task
from common.resources import load
from common.training.folder import RESULT, RunFolder
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.contender import measure
from experiments.benchmarks.tagging import pywsd, synset_of
from experiments.benchmarks.workloads import Workload
from experiments.recipes import BASELINE, RECIPES, folder_name
from wsd_tag import kinds
from wsd_tag.loading import load_shipped, load_system
from wsd_tag.records import Sentence, System, targets_of
from wsd_tag.shipped import MODELS

_ACCURATE = "accurate"  # the result that the shipped models are compared with
_VECTOR_WIDTH = 300  # of the prepared word vectors
_SECONDS = 2.0


@runtime_checkable
class _OverAnEncoder(Protocol):
    def bare_encoder(self, folder: RunFolder, sentences: Sequence[Sentence]) -> Callable[[], None]:
        """A function that runs the pretrained layers, with no tokeniser and no head."""


def systems(workload: Workload) -> Iterator[Line]:
    """The baselines, the models that have a finished run in `workload.runs`, and the peers."""
    baselines = [name for name, recipe in RECIPES.items() if recipe.kind == BASELINE]
    rates = {}
    for name in (*baselines, *trained_systems(workload), *workload.models):
        rates[name] = measure("systems.one", workload, name)
        yield {"name": name, **rates[name]}
    yield from _peers(workload)

    if _ACCURATE in rates:
        accurate = rates[_ACCURATE]["targets/s"]
        for name in workload.models:
            yield _ratio(f"{name}_vs_accurate", rates[name]["targets/s"], accurate)
        if encoder := rates[_ACCURATE].get("bare encoder"):
            yield _ratio("accurate_vs_encoder", accurate, encoder)


def trained_systems(workload: Workload) -> list[str]:
    """The first published result of each kind and --model. The later ones are variants of it."""
    first_results: dict[tuple[str, str | None], str] = {}
    for name in RECIPES:
        folder = _folder(workload, name)
        if name not in MODELS and folder.has(RESULT):
            manifest = folder.manifest()
            if manifest["model"] in kinds.names():
                design = (manifest["model"], manifest["settings"].get("model"))
                first_results.setdefault(design, name)
    return list(first_results.values())


def one(workload: Workload, name: str) -> dict[str, float]:
    """Loading and a warm-up on a tenth of the sentences are not counted."""
    system = _system(workload, name)
    sentences = load.corpus("ALL").value
    count = len(targets_of(sentences))
    system.predict(sentences[: len(sentences) // 10])
    rates = {"targets/s": _rate(lambda: system.predict(sentences), count)}
    if name == _ACCURATE and isinstance(system, _OverAnEncoder):
        encoder = system.bare_encoder(_folder(workload, name), sentences)
        rates["bare encoder"] = _rate(encoder, count)
    return rates


def _system(workload: Workload, name: str) -> System:
    from experiments.baselines.makers import BASELINES

    if name in BASELINES:
        vectors = load.vectors("prepared", _VECTOR_WIDTH).value
        return BASELINES[name](load_task(TaskSettings(held_out=0)), lambda: vectors)
    if name in MODELS:
        return load_shipped(name)
    return load_system(_folder(workload, name).path)


def _folder(workload: Workload, name: str) -> RunFolder:
    return RunFolder(Path(workload.runs, folder_name(name)), writable=False)


def _rate(work: Callable[[], object], count: int) -> float:
    """Repeats `work`, which handles `count` items, and returns the items in a second."""
    start = time.perf_counter()
    passes = 0
    while time.perf_counter() - start < _SECONDS:
        work()
        passes += 1
    return round(passes * count / (time.perf_counter() - start), 1)


def _ratio(name: str, ours: float, theirs: float) -> Line:
    return {"name": name, "ratio": round(ours / theirs, 2)}


def _peers(workload: Workload) -> Iterator[Line]:
    """Both get each target's lemma and part of speech. An instance with no answer is wrong."""
    from nltk.wsd import lesk

    from experiments.benchmarks.pywsd_peer import name as synset_name
    from wsd_tag.tagging.synsets import nltk_wordnet

    inventory = load.inventory("wordnet").value
    wordnet = nltk_wordnet()
    questions = []
    golds = []  # for each question, the names of its right synsets
    for sentence in load.corpus("ALL").value:
        for target in sentence.targets:
            questions.append((sentence.words, target.lemma, target.pos))
            golds.append({synset_of(inventory, target.lemma, target.pos, k) for k in target.senses})

    def line(system: str, answers: list[str], rate: float) -> Line:
        right = [answer for answer, gold in zip(answers, golds, strict=True) if answer in gold]
        f1 = 100 * len(right) / len(golds)
        return {"name": system, "targets/s": round(rate, 1), "f1": round(f1, 1)}

    def nltk_answers() -> list[str]:
        return [
            synset_name(lesk(words, lemma, synsets=wordnet.synsets(lemma, pos)))
            for words, lemma, pos in questions
        ]

    yield line("nltk.wsd.lesk", nltk_answers(), _rate(nltk_answers, len(questions)))
    if workload.pywsd:
        as_text = [(" ".join(words), lemma, pos) for words, lemma, pos in questions]
        run = pywsd(workload, questions=as_text)
        yield line("pywsd", run["answers"], len(questions) / run["seconds"])
