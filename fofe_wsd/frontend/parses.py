"""Modern text, model-labelled by spaCy for parts of speech, names and particles."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from common.corpora.task import Task
from common.files import clear_drafts, fingerprint, staged
from common.glosses.passages import clean_sizes, passages_of
from common.resources import store
from common.runs import leaks
from common.text.overlap import OverlapFilter
from common.text.sources import TextSource, text_sources
from fofe_wsd.frontend.lessons import Lesson
from fofe_wsd.frontend.settings import FrontEndSettings
from wsd_tag.arrays import load_arrays, pack_lines, save_arrays, unpack_lines
from wsd_tag.errors import WsdError
from wsd_tag.frontend.hints import Hint, spacy_hints

log = logging.getLogger(__name__)
_VERSION = 1  # raise it when `spacy_hints` changes
_PASSAGES_AT_A_TIME = 64


class ParsedText:
    """Random passages of each of --text. Their labels are cached in the data folder."""

    def __init__(self, settings: FrontEndSettings, task: Task) -> None:
        self._sources = text_sources(settings.text, task)
        self._overlap = leaks.overlap_filter(task)
        self._tokens = settings.text_tokens
        self._pipeline = _loaded(settings.parser)
        parser = "{lang}_{name} {version}".format_map(self._pipeline.meta)
        protected = [self._overlap.fingerprint, self._overlap.version]
        self._fingerprints = [
            fingerprint(
                [_VERSION, parser, source.provenance["fingerprint"], *protected, self._tokens]
            )
            for source in self._sources
        ]
        names = ", ".join(source.name.rpartition("/")[2] for source in self._sources)
        self.provenance = {
            "source": f"model-labelled by {parser}: {names}",
            "fingerprint": fingerprint(self._fingerprints),
        }

    def lessons(self) -> list[Lesson]:
        lessons = []
        for source, name in zip(self._sources, self._fingerprints, strict=True):
            path = store.data_dir() / "parsed" / f"{name}.npz"
            clear_drafts(path.parent)
            if not path.exists():
                log.info("%s: labelling with spaCy", source.name)
                _save(list(self._parsed(_sample(source, self._overlap, self._tokens))), path)
            lessons += _load(path)
        return lessons

    def _parsed(self, passages: list[str]) -> Iterator[_Parse]:
        paragraphs = [
            (" ".join(paragraph.split()), number)
            for number, passage in enumerate(passages)
            for paragraph in passage.split("\n\n")
            if paragraph.strip()
        ]
        progress = tqdm(paragraphs, "labelling", unit=" paragraphs", disable=None)
        for document, number in self._pipeline.pipe(progress, as_tuples=True, batch_size=128):
            for sentence in document.sents:
                yield _Parse(number, sentence.text, _hints_within(sentence))


class _Parse(NamedTuple):
    """One sentence."""

    passage: int  # its number in its source
    text: str
    hints: np.ndarray  # [tokens, the fields of `Hint`]


def _loaded(name: str) -> Any:
    try:
        import spacy

        return spacy.load(name, exclude=["lemmatizer"])
    except ModuleNotFoundError, OSError:
        raise WsdError(
            f"--parser={name}: spaCy can't load it; run pip install '.[spacy]' and "
            "python -m spacy download en_core_web_lg"
        ) from None


def _hints_within(sentence: Any) -> np.ndarray:
    hints = np.array(list(spacy_hints(sentence)), np.int32)
    offsets = [Hint._fields.index(name) for name in ("start", "end", "particle")]
    hints[:, offsets] -= np.where(hints[:, offsets] >= 0, sentence.start_char, 0)
    return hints


def _sample(source: TextSource, overlap: OverlapFilter, tokens: int) -> list[str]:
    """Passages that repeat protected text are left out."""
    passages = list(passages_of(source))
    order = np.random.default_rng(0).permutation(len(passages))
    taken = []
    for numbers in itertools.batched(order.tolist(), _PASSAGES_AT_A_TIME, strict=False):
        batch = [passages[number] for number in numbers]
        for place, size in clean_sizes(batch, overlap).items():
            if tokens > 0:
                taken.append(batch[place])
                tokens -= size
        if tokens <= 0:
            break
    if not taken:
        raise WsdError(f"{source.name}: holds no usable text")
    return taken


def _save(parses: list[_Parse], path: Path) -> None:
    arrays = {
        "passages": np.array([parse.passage for parse in parses]),
        "texts": pack_lines(parse.text for parse in parses),
        "lengths": np.array([len(parse.hints) for parse in parses]),
        "hints": np.concatenate([parse.hints for parse in parses]),
    }
    with staged(path) as draft:
        save_arrays(arrays, draft)


def _load(path: Path) -> list[Lesson]:
    """Each passage is a document."""
    arrays = load_arrays(path, path)
    documents = [f"{path.stem}.{number}" for number in arrays["passages"].tolist()]
    no_words = itertools.repeat(np.zeros(0, np.int32))
    hints = np.split(arrays["hints"], arrays["lengths"].cumsum()[:-1])
    return list(
        map(Lesson, documents, unpack_lines(arrays["texts"]), no_words, hints, strict=False)
    )
