"""Loads a corpus, an inventory or word vectors by name or by path."""

import json
from pathlib import Path
from typing import NamedTuple

from common.files import files_fingerprint, files_under, fingerprint, list_fingerprint
from common.formats.compiled import load_corpus
from common.formats.readers import read_corpus
from common.lexicon import wordnet
from common.lexicon.vectors import WordVectors, read_vectors
from common.resources import store
from common.scoring import SET_NAMES
from wsd_tag.arrays import load_arrays
from wsd_tag.errors import WsdError, reading
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.records import Sentence, key_pos

COMPILED_CORPORA = ("semcor", "wngt")  # their labels are WordNet's, as it spells them
COMPILED = {"wordnet": "inventory.npz", "vectors": "vectors.npz"}
COMPILED |= dict.fromkeys(COMPILED_CORPORA, "corpus.json")
SENSE_COUNTS = "sense_counts.json"  # beside SemCor
EVALUATION_SETS = ("ALL", *SET_NAMES)
LEXICAL_SAMPLES = ("hard", "interest", "line", "serve")
_SAMPLE_CORPORA = {"sample": "train.xml", "sample_dev": "dev.xml", "sample_test": "test.xml"}
CORPUS_NAMES = (*COMPILED_CORPORA, *EVALUATION_SETS, *LEXICAL_SAMPLES, *_SAMPLE_CORPORA)
SAMPLE_SOURCE = "the embedded sample"


class Loaded[T](NamedTuple):
    value: T
    provenance: dict[str, str]  # "source" and "fingerprint"


def corpus(name: str) -> Loaded[list[Sentence]]:
    """`name` is one of `CORPUS_NAMES`, or else a path."""
    if name in COMPILED_CORPORA:
        return Loaded(load_corpus(_compiled_file(name)), store.provenance(name))
    path, source = _corpus_file(name)
    sentences = read_corpus(path)
    return Loaded(sentences, {"source": source, "fingerprint": list_fingerprint(sentences)})


def _corpus_file(name: str) -> tuple[Path, str]:
    """Where a corpus lies, and what a run records as its source."""
    if name in EVALUATION_SETS:
        path = store.evaluation_file(name)
        if local := store.local_evaluation_dir():
            return path, _local_source(local)
        return path, store.record("evaluation")["source"]
    if name in LEXICAL_SAMPLES:
        return store.folder("senseval") / f"{name}.pos", store.record("senseval")["source"]
    if name in _SAMPLE_CORPORA:
        return store.SAMPLE / _SAMPLE_CORPORA[name], SAMPLE_SOURCE
    path = Path(name).expanduser()
    return path, _local_source(path)


def _local_source(path: Path) -> str:
    """Only its name, as a run folder holds no absolute path."""
    return f"local {path.resolve().name}"


def _compiled_file(name: str) -> Path:
    return store.folder(name) / COMPILED[name]


def semcor_sense_counts() -> dict[str, int]:
    path = store.folder("semcor") / SENSE_COUNTS
    with reading(path, ValueError):
        return json.loads(path.read_bytes())


def inventory(name: str) -> Loaded[Inventory]:
    """`name` is wordnet or sample."""
    if name != "wordnet":
        return _sample_inventory()
    path = _compiled_file(name)
    return Loaded(Inventory(load_arrays(path, path)), store.provenance(name))


def _sample_inventory() -> Loaded[Inventory]:
    """Each of its senses has a synset of its own."""
    glosses = json.loads((store.SAMPLE / "senses.json").read_bytes())
    entries: dict[tuple[str, str], list[tuple[str, int]]] = {}
    synsets: list[Synset] = []
    for key, (definition, *examples) in glosses.items():
        lemma = key.partition("%")[0]
        pos = key_pos(key)
        entries.setdefault((lemma, pos), []).append((key, len(synsets)))
        synsets.append(Synset(definition, tuple(examples), (lemma,), pos))
    provenance = {"source": SAMPLE_SOURCE, "fingerprint": fingerprint(glosses)}
    return Loaded(Inventory.build(SAMPLE_SOURCE, entries, synsets), provenance)


def irregular_forms(inventory: Inventory) -> list[tuple[str, str, str]]:
    """WordNet's exception lists, if `inventory` is WordNet."""
    if inventory.name != wordnet.NAME:
        return []
    return wordnet.irregular_forms(store.folder("wordnet"))


def vectors(name: str, width: int) -> Loaded[WordVectors]:
    """`name` is prepared, sample or a path. The vectors must have `width` dimensions."""
    if name == "prepared":
        path = _compiled_file("vectors")
        value = WordVectors.from_arrays(load_arrays(path, path))
        provenance = store.provenance("vectors")
    else:
        if name == "sample":
            path = store.SAMPLE / "vectors.txt"
            source = SAMPLE_SOURCE
        else:
            path = Path(name).expanduser()
            source = _local_source(path)
        value = read_vectors(path)
        provenance = {"source": source, "fingerprint": files_fingerprint(files_under(path))}
    found = value.matrix.shape[1]
    if found != width:
        raise WsdError(f"{path}: the vectors have {found} dimensions, but --embedding_size={width}")
    return Loaded(value, provenance)
