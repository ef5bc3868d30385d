"""The shipped tagger against pywsd, from plain text: accuracy, speed, start-up and memory."""

import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import fofe_wsd
from common.corpora.task import HELD_OUT, TaskSettings, load_task
from common.resources import store
from experiments.benchmarks.comparisons import Line, sides, versus
from experiments.benchmarks.shell import timed
from experiments.benchmarks.workloads import WINDOWS, Workload
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, fully_labelled

Span = tuple[int, int, str]  # start, end, and a sense key or a synset
_SENTENCE = "She paid the money into the bank, and then walked home along the river."
_LONG = 10_000_000  # words


def pywsd(workload: Workload, **job: object) -> dict[str, Any]:
    script = Path(__file__).with_name("pywsd_peer.py")
    command = [workload.pywsd, "-P", str(script)]
    done = subprocess.run(
        command, input=json.dumps(job), capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise WsdError(f"pywsd: {done.stderr.strip(' *' + chr(10)).splitlines()[-1]}")
    return json.loads(done.stdout.splitlines()[-1])


def synset_of(inventory: Inventory, lemma: str, pos: str, key: str) -> str:
    """As the peer names it."""
    sense = inventory.find(lemma, pos, key)
    return (
        "" if sense is None else f"{pos}{inventory.synset(inventory.synset_number(sense)).offset}"
    )


def plain_texts(
    sentences: Sequence[Sentence], inventory: Inventory
) -> tuple[list[str], list[list[tuple[int, int, set[str]]]]]:
    """Each document's words with spaces between, and its instances' spans, keys and synsets."""
    texts, golds = [], []
    for _, document in itertools.groupby(sentences, lambda sentence: sentence.document):
        text, gold = "", []
        for sentence in document:
            words = [word.replace("_", " ") for word in sentence.words]
            starts = [*itertools.accumulate((len(word) + 1 for word in words), initial=len(text))]
            for t in sentence.targets:
                right = {*t.senses, *(synset_of(inventory, t.lemma, t.pos, k) for k in t.senses)}
                gold.append((starts[t.position], starts[t.position + 1] - 1, right - {""}))
            text += " ".join(words) + " "
        texts.append(text)
        golds.append(gold)
    return texts, golds


def overlap_scores(
    golds: list[list[tuple[int, int, set[str]]]], found: list[list[Span]]
) -> dict[str, float]:
    """Recall is over instances, and precision over all the spans, labelled or not."""
    hits, right = 0, 0
    for gold, spans in zip(golds, found, strict=True):
        pairs = [
            (i, j)
            for i, (start, end, labels) in enumerate(gold)
            for j, (first, last, label) in enumerate(spans)
            if label in labels and first < end and start < last
        ]
        hits, right = hits + len({i for i, _ in pairs}), right + len({j for _, j in pairs})
    return {
        "recall": round(100 * hits / sum(map(len, golds)), 1),
        "precision": round(100 * right / max(sum(map(len, found)), 1), 1),
    }


def _located(text: str, tagged: list[list[str]]) -> list[Span]:
    spans, end = [], 0
    for token, synset in tagged:
        if (start := text.find(token, end, end + len(token) + 20)) >= 0:  # it respells quotes
            end = start + len(token)
            spans += [(start, end, synset)] * bool(synset)
    return spans


def _by_sentence(text: str) -> list[str]:
    """pywsd's context is all that it is given, so it gets a sentence at a time."""
    return [part + "." for part in text.split(". ") if part.strip()]


def accuracy(workload: Workload) -> Iterator[Line]:
    task, tagger = load_task(TaskSettings()), fofe_wsd.load()
    for name, sentences in (("ALL", task.test), (HELD_OUT, fully_labelled(task.dev[HELD_OUT]))):
        texts, golds = plain_texts(sentences, task.inventory)
        ours = [[(w.start, w.end, w.sense_key) for w in words] for words in tagger.tag_many(texts)]
        scores = {"ours": overlap_scores(golds, ours)}
        if workload.pywsd:
            parts = [*map(_by_sentence, texts)]
            tagged = iter(pywsd(workload, texts=[*itertools.chain(*parts)])["tagged"])
            theirs = [
                _located(text, [*itertools.chain(*itertools.islice(tagged, len(own)))])
                for text, own in zip(texts, parts, strict=True)
            ]
            scores["pywsd"] = overlap_scores(golds, theirs)
        line: Line = {"name": f"tag_plain_{name}", **scores}
        if workload.pywsd:
            line["ratio"] = round(scores["ours"]["recall"] / scores["pywsd"]["recall"], 3)
        yield line


def speed(workload: Workload) -> Iterator[Line]:
    """On text that the model never trained on."""
    text = (store.folder("abc") / "science.txt").read_text("latin-1")
    sample, tagger = _by_sentence(" ".join(text.split()[:20_000])), fofe_wsd.load()
    words = sum(len(sentence.split()) for sentence in sample)

    def many() -> float:
        return len([*tagger.tag_many(sample)]) and words

    def one() -> float:
        return len(tagger.tag(_SENTENCE)) and 1

    ours = sides({"ours": {"rates": workload.rates(many), "peak_mb": None}}, "rates")
    if workload.pywsd:
        runs = [pywsd(workload, texts=sample) for _ in range(3)]
        rates = {"rates": [words / run["seconds"] for run in runs], "peak_mb": None}
        theirs = sides({f"pywsd {runs[0]['version']}": rates}, "rates")
        yield versus("tag_vs_pywsd", "words/s", ours, theirs)
    milliseconds = 1000 / statistics.median(workload.rates(one, seconds=0.5))
    yield {
        "name": "tag_sentence",
        "ratio": round(5 / milliseconds, 2),
        "ms": round(milliseconds, 2),
    }

    starts = {
        "import tensorflow": ["-c", "import tensorflow"],
        "Python": ["-c", f"import fofe_wsd; fofe_wsd.load().tag('{_SENTENCE}')"],
        "command": ["-m", "wsd_tag.command.tag", _SENTENCE],
    }
    seconds = {
        name: round(statistics.median(timed(arguments)[0] for _ in range(WINDOWS)), 2)
        for name, arguments in starts.items()
    }
    ratio = round(seconds["import tensorflow"] / seconds["command"], 2)
    yield {"name": "tag_first_result", "ratio": ratio, "seconds": seconds}


def long_input(workload: Workload) -> Iterator[Line]:
    """Whole processes. The ratio is the memory allowed over the memory taken."""
    files = [*store.folder("abc").glob("*.txt"), *store.folder("reuters").glob("t*/*")]
    text = "\n\n".join(path.read_text("latin-1") for path in sorted(files)).replace("\0", "")
    copies = -(-_LONG // len(text.split()))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "long.txt")
        path.write_text(text * copies, encoding="utf-8")
        script = f"for _ in fofe_wsd.load().tag_stream(open({str(path)!r}, encoding='utf-8')): pass"
        for name, arguments in (
            ("python", ["-c", f"import fofe_wsd\n{script}"]),
            ("command", ["-m", "wsd_tag.command.tag", path]),
        ):
            start, words = time.perf_counter(), copies * len(text.split())
            peak = timed(arguments)[1]
            rate = round(words / (time.perf_counter() - start))
            facts = {"words": words, "words/s": rate, "peak_mb": peak}
            yield {"name": f"tag_long_{name}", "ratio": round(1500 / peak, 2), **facts}
