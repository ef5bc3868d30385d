"""What WordNet 3.0 says about a sense key, from the shipped model's copy of it or from NLTK."""

import contextlib
import functools
import importlib.util
import os
import threading
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from wsd_tag.errors import WsdError, reading
from wsd_tag.fast import SHIPPED
from wsd_tag.inventory import Inventory
from wsd_tag.records import key_pos
from wsd_tag.tagging.threads import forks_held_back

_NLTK_LOCK = threading.Lock()  # its reader seeks in files that all threads share
_inventory: Inventory | None = None


class SynsetFacts(NamedTuple):
    name: str
    pos: str  # n, v, a, r, or s for a satellite adjective
    offset: int
    definition: str


def share_inventory(shipped_inventory: Inventory) -> None:
    """Spares a second copy of WordNet in a process that has loaded the shipped model."""
    global _inventory
    _inventory = shipped_inventory


def _wordnet() -> Inventory:
    """Reads the shipped model's inventory alone, without its weights."""
    global _inventory
    if _inventory is None:
        with forks_held_back(), reading(SHIPPED), np.load(SHIPPED) as arrays:
            _inventory = Inventory({name: arrays[name] for name in Inventory.ARRAYS})
    return _inventory


@functools.lru_cache(1 << 16)
def facts_of(sense_key: str) -> SynsetFacts | None:
    """None for a key that WordNet 3.0 lacks."""
    wordnet = _wordnet()
    lemma = sense_key.rpartition("%")[0]
    sense = wordnet.find(lemma, key_pos(sense_key), sense_key)
    if sense is None:
        return None
    number = wordnet.synset_number(sense)
    synset = wordnet.synset(number)
    return SynsetFacts(_name(wordnet, number), synset.pos, synset.offset, synset.definition)


def _name(wordnet: Inventory, number: int) -> str:
    """A synset is named by its first lemma, and by its place among that lemma's synsets."""
    synset = wordnet.synset(number)
    lemma = synset.lemmas[0].lower()
    if synset.pos == "s":  # NLTK 3.10 counts satellite adjectives among themselves
        senses = [sense for sense in wordnet.senses(lemma, "a") if "%5" in wordnet.keys[sense]]
    else:
        senses = list(wordnet.senses(lemma, synset.pos))
    place = [wordnet.synset_number(sense) for sense in senses].index(number) + 1
    return f"{lemma}.{synset.pos}.{place:02}"


def nltk_synset(pos: str, offset: int) -> Any:
    with forks_held_back(), _NLTK_LOCK:
        return nltk_wordnet().synset_from_pos_and_offset(pos, offset)


def nltk_synsets(word: str) -> list[Any]:
    """The synsets of every entry that NLTK takes `word` to be a form of."""
    with forks_held_back(), _NLTK_LOCK:
        return nltk_wordnet().synsets(word)


@functools.cache
def nltk_wordnet() -> Any:
    """NLTK's reader, on its own data if that has WordNet, and else on the prepared data."""
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
        reader = wordnet
    except LookupError:
        reader = _prepared_wordnet()
    if hasattr(os, "register_at_fork"):
        # A child would share its parent's place in each open file, so it opens them afresh.
        os.register_at_fork(after_in_child=lambda: reader._data_file_map.clear())
    return reader


def _prepared_wordnet() -> Any:
    from nltk.corpus.reader import WordNetCorpusReader

    from wsd_tag.data_dir import data_dir, is_prepared

    if not is_prepared("wordnet"):
        raise WsdError(f"NLTK's WordNet is not installed; run {_ways_to_get_wordnet()}") from None
    folder = str(data_dir() / "wordnet")

    class Reader(WordNetCorpusReader):
        def map_wn(self, *_: object) -> None:
            """NLTK would look in its own data for WordNet 3.0, which this is."""

        def open(self, file: str) -> Any:
            with _on_nltks_path(folder):
                return super().open(file)

    # The warning is that other languages are unavailable.
    with _on_nltks_path(folder), warnings.catch_warnings(action="ignore"):
        return Reader(folder, None)


def _ways_to_get_wordnet() -> str:
    download = "python -m nltk.downloader wordnet"
    has_full_package = importlib.util.find_spec("fofe_wsd") is not None
    if has_full_package:
        return f"{download} or python -m experiments.prepare_data --resources=wordnet"
    return download


@contextlib.contextmanager
def _on_nltks_path(folder: str) -> Iterator[None]:
    """NLTK opens only files under `nltk.data.path`. That list is the application's to keep."""
    import nltk

    nltk.data.path.append(folder)
    try:
        yield
    finally:
        nltk.data.path.remove(folder)
