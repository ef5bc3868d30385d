"""How a shipped model's spans agree with the tags that people gave a treebank's text."""

import collections
import importlib.util
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import wsd_tag
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.workloads import Workload
from wsd_tag import Word
from wsd_tag.decoding import text_lines
from wsd_tag.errors import WsdError, reading
from wsd_tag.tagging.synsets import wordnet

_POS_OF_TAG = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_ALWAYS_TAGGED = (("be", "v"), ("not", "r"))  # the treebank calls them an auxiliary and a particle
_CONFIDENT = 0.9
_PIPELINE = "en_core_web_lg"


class _Token(NamedTuple):
    start: int
    end: int
    lemma: str
    tag: str
    far_particles: list[str]  # the lemmas of a verb's, if other words come between


class _Document(NamedTuple):
    sentences: list[str]
    tokens: list[_Token]

    @property
    def text(self) -> str:
        return "".join(f"{sentence}\n\n" for sentence in self.sentences)


def _documents(path: str) -> list[_Document]:
    documents: list[_Document] = []
    by_id: dict[str, _Token] = {}
    with reading(path, ValueError, IndexError), open(path, "rb") as file:
        for line in text_lines(file, path):
            if line.startswith("# newdoc") or not documents:
                documents.append(_Document([], []))
            document = documents[-1]
            if line.startswith("# text = "):
                origin, done, by_id = len(document.text), 0, {}
                document.sentences.append(line.removeprefix("# text = "))
            elif line.partition("\t")[0].isdigit():
                id, form, lemma, tag, _, _, head, relation, *_ = line.split("\t")
                start = document.sentences[-1].index(form, done)
                done = start + len(form)
                by_id[id] = _Token(origin + start, origin + done, lemma, tag, [])
                document.tokens.append(by_id[id])
                if relation == "compound:prt" and int(id) > int(head) + 1:
                    by_id[head].far_particles.append(lemma)
    return documents


def _agrees(word: Word, token: _Token) -> bool:
    """A name agrees only with a sense that WordNet writes with a capital."""
    if token.tag == "PROPN":
        sense = wordnet().find(word.lemma, word.pos, word.sense_key) or 0
        lemmas = wordnet().synset(wordnet().synset_number(sense)).lemmas
        return any(own.lower() == word.lemma and not own.islower() for own in lemmas)
    is_exempt = token.tag == "NUM" or (token.lemma, word.pos) in _ALWAYS_TAGGED
    return is_exempt or _POS_OF_TAG.get(token.tag) == word.pos


def _figures(documents: Sequence[_Document], tagged: Sequence[Sequence[Word]]) -> dict[str, float]:
    marks = collections.defaultdict(list)
    for document, words in zip(documents, tagged, strict=True):
        word_of_token: dict[int, Word] = {}
        for word in words:
            tokens = [
                own for own in document.tokens if own.start < word.end and word.start < own.end
            ]
            for token in tokens:
                word_of_token.setdefault(token.start, word)
            is_clean = len(tokens) > 1 or any(_agrees(word, token) for token in tokens)
            marks["clean"].append(is_clean)
            marks["confident_share"].append(word.confidence >= _CONFIDENT)
            marks["confident"] += [is_clean] if word.confidence >= _CONFIDENT else []
        for token in document.tokens:
            own = word_of_token.get(token.start)
            lemma, pos = (own.lemma, own.pos) if own else ("", "")
            if token.tag in _POS_OF_TAG:
                marks["content"].append("_" in lemma or pos == _POS_OF_TAG[token.tag])
            marks["particles"] += [lemma.endswith(f"_{part}") for part in token.far_particles]
    return {name: round(100 * statistics.mean(own), 1) for name, own in marks.items() if own}


def word_finding(workload: Workload, model: str) -> Iterator[Line]:
    if not workload.treebank:
        raise WsdError("--treebank: the suite web_text needs one, such as en_ewt-ud-dev.conllu")
    documents = _documents(workload.treebank)
    texts = [document.text for document in documents]
    yield {"name": "web_text", **_figures(documents, list(wsd_tag.load(model).tag_many(texts)))}
    if importlib.util.find_spec(_PIPELINE):
        import spacy

        pipeline = spacy.load(_PIPELINE)
        pipeline.add_pipe("wsd", config={"model": model})
        tagged = [[span._.wsd for span in own.spans["wsd"]] for own in pipeline.pipe(texts)]
        yield {"name": f"web_text after {_PIPELINE}", **_figures(documents, tagged)}
