"""A shipped model's accuracy from plain text, with no spans, lemmas or tags given."""

import collections
import functools
import itertools
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import wsd_tag
from common.corpora.task import HELD_OUT, TaskSettings, load_task
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.tagging import by_sentence, pywsd, synset_of
from experiments.benchmarks.workloads import Workload
from wsd_tag import Tagger, Word, Words
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, Target, fully_labelled, targets_of

_THRESHOLDS = (0, 0.5, 0.7, 0.8, 0.9, 0.95)
_SEARCH_CHARACTERS = 20  # how far ahead to look for one of pywsd's tokens


class Labelled(NamedTuple):
    """A stretch of a text, with sense keys or synsets: the right ones, or a tagger's one."""

    start: int
    end: int
    labels: set[str]

    def agrees_with(self, other: Labelled) -> bool:
        overlaps = self.start < other.end and other.start < self.end
        return overlaps and not self.labels.isdisjoint(other.labels)


class Document(NamedTuple):
    text: str  # its words, with spaces between
    gold: list[Labelled]


def plain_documents(sentences: Sequence[Sentence], inventory: Inventory) -> list[Document]:
    documents = []
    for _, own_sentences in itertools.groupby(sentences, lambda sentence: sentence.document):
        text, gold = "", []
        for sentence in own_sentences:
            starts = []
            for word in sentence.words:
                starts.append(len(text))
                text += word.replace("_", " ") + " "
            for target in sentence.targets:
                start = starts[target.position]
                end = start + len(sentence.words[target.position])
                synsets = {synset_of(inventory, target.lemma, target.pos, k) for k in target.senses}
                gold.append(Labelled(start, end, {*target.senses, *synsets} - {""}))
        documents.append(Document(text, gold))
    return documents


def overlap_scores(documents: list[Document], found: list[list[Labelled]]) -> dict[str, float]:
    """Recall is over instances, and precision over all the spans, labelled or not."""
    instances_found = spans_right = 0
    for document, spans in zip(documents, found, strict=True):
        instances_found += sum(any(map(gold.agrees_with, spans)) for gold in document.gold)
        spans_right += sum(any(map(span.agrees_with, document.gold)) for span in spans)
    instances = sum(len(document.gold) for document in documents)
    all_spans = sum(map(len, found))
    return {
        "recall": round(100 * instances_found / instances, 1),
        "precision": round(100 * spans_right / max(all_spans, 1), 1),
    }


def _pywsd_spans(workload: Workload, texts: list[str]) -> list[list[Labelled]]:
    sentences_by_text = [by_sentence(text) for text in texts]
    all_sentences = [sentence for own in sentences_by_text for sentence in own]
    tagged_sentences = iter(pywsd(workload, texts=all_sentences)["tagged"])
    found = []
    for text, sentences in zip(texts, sentences_by_text, strict=True):
        tagged = [pair for _ in sentences for pair in next(tagged_sentences)]
        found.append(_located(text, tagged))
    return found


def _located(text: str, tagged: list[list[str]]) -> list[Labelled]:
    """pywsd gives no offsets, and respells quotes, so a token may not be found."""
    spans, end = [], 0
    for token, synset in tagged:
        start = text.find(token, end, end + len(token) + _SEARCH_CHARACTERS)
        if start < 0:
            continue
        end = start + len(token)
        if synset:
            spans.append(Labelled(start, end, {synset}))
    return spans


def _first_sense(word: Word, inventory: Inventory) -> str:
    return inventory.candidates(word.lemma, word.pos)[0]


def _coverage(documents: list[Document], tagged: list[Words]) -> dict[str, dict[str, float]]:
    """For each threshold of confidence, the share of spans that reach it, and of those, the right.

    Only a span that overlaps a labelled word can be judged. It is right if its offsets and its
    sense are that word's.
    """
    marks = []
    for document, words in zip(documents, tagged, strict=True):
        labels_of_span = {(gold.start, gold.end): gold.labels for gold in document.gold}
        labelled = {offset for gold in document.gold for offset in range(gold.start, gold.end)}
        for word in words:
            if not labelled.isdisjoint(range(word.start, word.end)):
                is_right = word.sense_key in labels_of_span.get((word.start, word.end), ())
                marks.append((word.confidence, is_right))
    table = {}
    for threshold in _THRESHOLDS:
        kept = [is_right for confidence, is_right in marks if confidence >= threshold]
        table[str(threshold)] = {
            "coverage": round(100 * len(kept) / len(marks), 1),
            "precision": round(100 * sum(kept) / max(len(kept), 1), 1),
        }
    return table


def _supersense_accuracy(tagger: Tagger, sentences: Sequence[Sentence]) -> dict[str, float]:
    """With each instance's lemma and part of speech given."""
    inventory = tagger.system.inventory
    answers = tagger.system.predict(sentences)

    def supersense(target: Target, key: str) -> int | None:
        sense = inventory.find(target.lemma, target.pos, key)
        if sense is None:
            return None
        return inventory.synset(inventory.synset_number(sense)).lexicographer_file

    marks = collections.defaultdict(list)
    for target in targets_of(sentences):
        gold = {supersense(target, key) for key in target.senses}
        first = inventory.candidates(target.lemma, target.pos)[0]
        for system, key in (("ours", answers[target.id][0]), ("first sense", first)):
            marks[system].append(supersense(target, key) in gold)
            if target.pos in "nv":  # adjectives and adverbs have next to no classes
                marks[f"{system}, nouns and verbs"].append(supersense(target, key) in gold)
    return {name: round(100 * statistics.mean(own), 1) for name, own in marks.items()}


def accuracy(workload: Workload, model: str) -> Iterator[Line]:
    task = load_task(TaskSettings())
    tagger = wsd_tag.load(model)
    for name, sentences in (("ALL", task.test), (HELD_OUT, fully_labelled(task.dev[HELD_OUT]))):
        documents = plain_documents(sentences, task.inventory)
        texts = [document.text for document in documents]
        tagged = list(tagger.tag_many(texts))
        line: Line = {"name": f"tag_plain_{name}"}
        first_sense = functools.partial(_first_sense, inventory=task.inventory)
        for system, key_of in (("ours", lambda word: word.sense_key), ("first sense", first_sense)):
            spans = [[Labelled(w.start, w.end, {key_of(w)}) for w in words] for words in tagged]
            line[system] = overlap_scores(documents, spans)
        if workload.pywsd:
            line["pywsd"] = overlap_scores(documents, _pywsd_spans(workload, texts))
            line["ratio"] = round(line["ours"]["recall"] / line["pywsd"]["recall"], 3)
        yield line
        if name == HELD_OUT:
            yield {"name": "tag_confidence", **_coverage(documents, tagged)}
    yield {"name": "tag_supersenses_ALL", **_supersense_accuracy(tagger, task.test)}
