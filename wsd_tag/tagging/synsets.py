"""What WordNet 3.0 says about a sense key, from the package's copy of it or from NLTK."""

import contextlib
import functools
import importlib.util
import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from wsd_tag import shipped
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.records import key_pos
from wsd_tag.tagging.threads import forks_held_back

_NOUN_CLASSES = """Tops act animal artifact attribute body cognition communication event feeling
    food group location motive object person phenomenon plant possession process quantity relation
    shape state substance time"""
_VERB_CLASSES = """body change cognition communication competition consumption contact creation
    emotion motion perception possession social stative weather"""
SUPERSENSES = (  # by the number of a lexicographer file
    *("adj.all", "adj.pert", "adv.all"),
    *(f"noun.{name}" for name in _NOUN_CLASSES.split()),
    *(f"verb.{name}" for name in _VERB_CLASSES.split()),
    "adj.ppl",
)
# The Interlingual Index numbers a part of speech's synsets by offset, as the inventory does. This
# is the first one's number in each of the two.
_ILI_RUNS = {"n": (0, 35545), "v": (82115, 21778), "a": (95882, 1), "r": (114038, 18157)}
_NLTK_LOCK = threading.Lock()  # its reader seeks in files that all threads share


class SynsetFacts(NamedTuple):
    name: str
    pos: str  # n, v, a, r, or s for a satellite adjective
    offset: int
    definition: str
    number: int  # in the inventory


@functools.cache
def wordnet() -> Inventory:
    with forks_held_back():
        return shipped.wordnet()


@functools.lru_cache(1 << 16)
def facts_of(sense_key: str) -> SynsetFacts | None:
    """None for a key that WordNet 3.0 lacks."""
    inventory = wordnet()
    lemma = sense_key.rpartition("%")[0]
    sense = inventory.find(lemma, key_pos(sense_key), sense_key)
    if sense is None:
        return None
    number = inventory.synset_number(sense)
    synset = inventory.synset(number)
    return SynsetFacts(
        _name(inventory, number), synset.pos, synset.offset, synset.definition, number
    )


def synset_of(facts: SynsetFacts) -> Synset:
    return wordnet().synset(facts.number)


def hypernyms_of(facts: SynsetFacts) -> list[str]:
    """Their names. Those of an instance, such as Paris, are its classes."""
    relations = synset_of(facts).relations
    return [_name(wordnet(), number) for symbol, number in relations if symbol in ("@", "@i")]


def ili_of(facts: SynsetFacts) -> str:
    first_number, first_id = _ILI_RUNS[facts.pos.replace("s", "a")]
    return f"i{first_id + facts.number - first_number}"


def key_in_synset(name: str, lemmas: Iterable[str]) -> str | None:
    """The sense key of the first of `lemmas` that is in the synset of this name."""
    pos = name.rsplit(".", 2)[-2].replace("s", "a")
    keys = (key for lemma in lemmas for key in wordnet().candidates(lemma, pos))
    return next((key for key in keys if (facts := facts_of(key)) and facts.name == name), None)


def _name(inventory: Inventory, number: int) -> str:
    """A synset is named by its first lemma, and by its place among that lemma's synsets."""
    synset = inventory.synset(number)
    lemma = synset.lemmas[0].lower()
    if synset.pos == "s":  # NLTK 3.10 counts satellite adjectives among themselves
        senses = [sense for sense in inventory.senses(lemma, "a") if "%5" in inventory.keys[sense]]
    else:
        senses = list(inventory.senses(lemma, synset.pos))
    place = [inventory.synset_number(sense) for sense in senses].index(number) + 1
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
    import nltk.corpus

    try:
        nltk.corpus.wordnet.ensure_loaded()
        reader = nltk.corpus.wordnet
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
