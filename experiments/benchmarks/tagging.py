"""The shipped models' speed, start-up and memory on plain text, beside pywsd's."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import wsd_tag
from common.resources import store
from experiments.benchmarks.comparisons import Line, Sides, sides, versus
from experiments.benchmarks.shell import median_cost, timed
from experiments.benchmarks.workloads import Workload
from wsd_tag.errors import WsdError
from wsd_tag.indexing import ceil_div
from wsd_tag.inventory import Inventory

SENTENCE = "She paid the money into the bank, and then walked home along the river."
_SAMPLE_WORDS, _LONG_WORDS = 20_000, 10_000_000
_PYWSD_RUNS = 3


def pywsd(workload: Workload, **job: object) -> dict[str, Any]:
    """Runs `pywsd_peer` on `job`, in the Python that has pywsd."""
    command = [workload.pywsd, "-P", str(Path(__file__).with_name("pywsd_peer.py"))]
    done = subprocess.run(
        command, input=json.dumps(job), capture_output=True, text=True, check=False
    )
    if "LookupError" in done.stderr and done.returncode:
        raise WsdError("pywsd needs NLTK's own data; BUILD.md says how to get it")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise WsdError(f"pywsd: {cause}")
    return json.loads(done.stdout.splitlines()[-1])


def synset_of(inventory: Inventory, lemma: str, pos: str, key: str) -> str:
    """As `pywsd_peer` names it; empty for a key that the word lacks."""
    sense = inventory.find(lemma, pos, key)
    if sense is None:
        return ""
    return f"{pos}{inventory.synset(inventory.synset_number(sense)).offset}"


def by_sentence(text: str) -> list[str]:
    """pywsd's context is all that it is given, so it gets a sentence at a time."""
    return [part + "." for part in text.split(". ") if part.strip()]


def speed(workload: Workload) -> Iterator[Line]:
    """On text that the model never trained on."""
    text = (store.folder("abc") / "science.txt").read_text("latin-1")
    sentences = by_sentence(" ".join(text.split()[:_SAMPLE_WORDS]))
    word_count = sum(len(sentence.split()) for sentence in sentences)
    theirs = {}
    if workload.pywsd:
        runs = [pywsd(workload, texts=sentences) for _ in range(_PYWSD_RUNS)]
        rates = {"rates": [word_count / run["seconds"] for run in runs], "peak_mb": None}
        theirs = sides({f"pywsd {runs[0]['version']}": rates}, "rates")
    for model in workload.models:
        yield from _model_speed(workload, model, sentences, theirs)


def _model_speed(
    workload: Workload, model: str, sentences: list[str], theirs: Sides
) -> Iterator[Line]:
    tagger = wsd_tag.load(model)
    job = "tag" if model == "fast" else model
    word_count = sum(len(sentence.split()) for sentence in sentences)

    def tag_all() -> float:
        list(tagger.tag_many(sentences))
        return word_count

    def tag_one() -> float:
        tagger.tag(SENTENCE)
        return 1

    if theirs:
        ours = sides({model: {"rates": workload.rates(tag_all), "peak_mb": None}}, "rates")
        yield versus(f"{job}_vs_pywsd", "words/s", ours, theirs)

    sentences_per_second = statistics.median(workload.rates(tag_one, seconds=0.5))
    yield {"name": f"{job}_sentence", "ms": round(1000 / sentences_per_second, 2)}

    starts = {
        "Python": ["-c", f"import wsd_tag; wsd_tag.load({model!r}).tag({SENTENCE!r})"],
        "command": ["-m", "experiments.tag", f"--model={model}", SENTENCE],
    }
    seconds = {name: median_cost(arguments)["seconds"] for name, arguments in starts.items()}
    yield {"name": f"{job}_first_result", "seconds": seconds}


def long_input(workload: Workload, model: str) -> Iterator[Line]:
    """Whole processes, on news text that is repeated."""
    files = [*store.folder("abc").glob("*.txt"), *store.folder("reuters").glob("t*/*")]
    text = "\n\n".join(path.read_text("latin-1") for path in sorted(files)).replace("\0", "")
    copies = ceil_div(_LONG_WORDS, len(text.split()))
    word_count = copies * len(text.split())
    script = (
        "import sys, wsd_tag\n"
        f"for _ in wsd_tag.load({model!r}).tag_stream(open(sys.argv[1], encoding='utf-8')): pass"
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "long.txt")
        path.write_text(text * copies, encoding="utf-8")
        command = ["-m", "experiments.tag", f"--model={model}"]
        for name, program in (("python", ["-c", script]), ("command", command)):
            seconds, peak = timed([*program, path])
            rate = round(word_count / seconds)
            yield {
                "name": f"tag_long_{name}",
                "words": word_count,
                "words/s": rate,
                "peak_mb": peak,
            }
