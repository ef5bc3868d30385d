"""Loads a corpus, an inventory or word vectors by name or by path."""

import json
from pathlib import Path
from typing import NamedTuple

from common.files import files_fingerprint, files_under, fingerprint
from common.formats.compiled import load_corpus
from common.formats.readers import read_corpus
from common.lexicon import wordnet
from common.lexicon.vectors import WordVectors, read_vectors
from common.resources import store
from common.scoring import SET_NAMES
from wsd_tag.arrays import load_arrays
from wsd_tag.errors import WsdError, reading
from wsd_tag.inventory import Inventory, Synset, Word
from wsd_tag.records import Sentence, key_pos

COMPILED = {"wordnet": "inventory.npz", "semcor": "corpus.json", "vectors": "vectors.npz"}
SENSE_COUNTS = "sense_counts.json"  # beside SemCor
EVALUATION_SETS = ("ALL", *SET_NAMES)
LEXICAL_SAMPLES = ("hard", "interest", "line", "serve")
_SAMPLE_CORPORA = {"sample": "train.xml", "sample_dev": "dev.xml", "sample_test": "test.xml"}
CORPUS_NAMES = ("semcor", *EVALUATION_SETS, *LEXICAL_SAMPLES, *_SAMPLE_CORPORA)
SAMPLE_SOURCE = "the embedded sample"


class Loaded[T](NamedTuple):
    value: T
    provenance: dict[str, str]  # "source" and "fingerprint"


def corpus(name: str) -> Loaded[list[Sentence]]:
    """`name` is one of `CORPUS_NAMES`, or else a path."""
    if name == "semcor":
        return Loaded(load_corpus(store.folder(name) / COMPILED[name]), store.provenance(name))
    if name in EVALUATION_SETS:
        path = store.evaluation_file(name)
        local = store.local_evaluation_dir()
        source = f"local {local.resolve().name}" if local else store.record("evaluation")["source"]
    elif name in LEXICAL_SAMPLES:
        path, source = store.folder("senseval") / f"{name}.pos", store.record("senseval")["source"]
    elif name in _SAMPLE_CORPORA:
        path, source = store.SAMPLE / _SAMPLE_CORPORA[name], SAMPLE_SOURCE
    else:
        path = Path(name).expanduser()
        source = f"local {path.resolve().name}"
    sentences = read_corpus(path)
    return Loaded(sentences, {"source": source, "fingerprint": fingerprint(sentences)})


def semcor_sense_counts() -> dict[str, int]:
    path = store.folder("semcor") / SENSE_COUNTS
    with reading(path, ValueError):
        return json.loads(path.read_bytes())


def inventory(name: str) -> Loaded[Inventory]:
    """`name` is wordnet or sample."""
    if name == "wordnet":
        path = store.folder(name) / COMPILED[name]
        return Loaded(Inventory(load_arrays(path, path)), store.provenance(name))
    entries = json.loads((store.SAMPLE / "senses.json").read_bytes())
    words: dict[Word, list[tuple[str, int]]] = {}
    synsets: list[Synset] = []
    for key, (definition, *examples) in entries.items():
        lemma, pos = key.partition("%")[0], key_pos(key)
        words.setdefault((lemma, pos), []).append((key, len(synsets)))
        synsets.append(Synset(definition, tuple(examples), (lemma,), pos))
    provenance = {"source": SAMPLE_SOURCE, "fingerprint": fingerprint(entries)}
    return Loaded(Inventory.build(SAMPLE_SOURCE, words, synsets), provenance)


def irregular_forms(inventory: Inventory) -> list[tuple[str, str, str]]:
    """WordNet's exception lists, if `inventory` is WordNet."""
    return (
        wordnet.irregular_forms(store.folder("wordnet")) if inventory.name == wordnet.NAME else []
    )


def vectors(name: str, width: int) -> Loaded[WordVectors]:
    """`name` is prepared, sample or a path. The vectors must have `width` dimensions."""
    if name == "prepared":
        path = store.folder("vectors") / COMPILED["vectors"]
        value, provenance = (
            WordVectors.from_arrays(load_arrays(path, path)),
            store.provenance("vectors"),
        )
    else:
        path = store.SAMPLE / "vectors.txt" if name == "sample" else Path(name).expanduser()
        value = read_vectors(path)
        source = SAMPLE_SOURCE if name == "sample" else f"local {path.resolve().name}"
        provenance = {"source": source, "fingerprint": files_fingerprint(files_under(path))}
    if value.matrix.shape[1] != width:
        found = value.matrix.shape[1]
        raise WsdError(f"{path}: the vectors have {found} dimensions, but --embedding_size={width}")
    return Loaded(value, provenance)
