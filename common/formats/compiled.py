"""A corpus as one JSON file, which loads several times faster than its XML."""

import json
from collections.abc import Sequence
from pathlib import Path

from common.formats.collector import collector_paused
from wsd_tag.errors import reading
from wsd_tag.records import Sentence, Target


def save_corpus(sentences: Sequence[Sentence], path: Path) -> None:
    # Readers leave no white space inside a word, so a space can separate them.
    rows = [(s.document, " ".join(s.words), " ".join(s.tags), s.targets) for s in sentences]
    path.write_text(json.dumps(rows, separators=(",", ":")), encoding="utf-8")


def load_corpus(path: Path) -> list[Sentence]:
    with collector_paused(), reading(path, ValueError):
        return [
            Sentence(
                document,
                tuple(words.split(" ")),
                tuple(tags.split(" ")),
                tuple([Target(i, at, lemma, p, tuple(s)) for i, at, lemma, p, s in targets]),
            )
            for document, words, tags, targets in json.loads(path.read_bytes())
        ]
