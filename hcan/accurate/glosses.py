"""The frozen features of each synset, from a sentence encoder."""

import numpy as np

from hcan.accurate.frozen import Frozen
from hcan.accurate.pretrained import Pretrained
from wsd_tag.glosses.candidates import Candidates
from wsd_tag.inventory import Inventory, Synset

_PIECES, _ROW_LENGTH = 48, 64
_FILES = 45  # WordNet's lexicographer files


class _TextEncoder(Frozen):
    outputs = ("tapped",)


def gloss_text(synset: Synset) -> str:
    lemmas = ", ".join(synset.lemmas).replace("_", " ")
    return "; ".join([f"{lemmas}: {synset.definition}", *synset.examples[:1]])


def gloss_features(inventory: Inventory, encoder: Pretrained, policy: str) -> np.ndarray:
    """For each row of `Candidates`: its gloss's vector, its neighbours' mean, and its file."""
    numbers, arrays = Candidates(inventory).synsets, encoder.arrays()
    synsets, layers = [*map(inventory.synset, numbers.tolist())], int(arrays["layers"])
    key = encoder.provenance["fingerprint"]
    frozen = _TextEncoder(arrays, layers, layers, _ROW_LENGTH, policy, key)
    rows = frozen.packer.texts([*map(gloss_text, synsets)], _PIECES)
    vectors = np.empty((len(synsets), len(arrays["gain"])), np.float32)
    for spans, batch in frozen.batches(rows, "glosses"):
        vectors[rows.numbers[spans]] = batch["tapped"]
    vectors -= vectors.mean(axis=0)
    vectors /= np.sqrt(np.mean(vectors**2, axis=1, keepdims=True)) + 1e-9
    files = 4 * np.eye(_FILES)[[synset.lexicographer_file for synset in synsets]]
    parts = [vectors, neighbour_means(inventory, numbers, vectors), files]
    return np.concatenate(parts, axis=1, dtype=np.float16)


def neighbour_means(inventory: Inventory, synsets: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For each of `synsets`, the mean vector of those among them that it links to, bar antonyms."""
    rows = {synset: row for row, synset in enumerate(synsets.tolist())}
    means = np.zeros_like(vectors)
    for synset, row in rows.items():
        links = inventory.synset(synset).relations
        if others := [rows[other] for symbol, other in links if symbol != "!" and other in rows]:
            means[row] = vectors[others].mean(axis=0)
    return means
