"""The frozen features of each synset, from a sentence encoder."""

from collections.abc import Sequence

import numpy as np

from common.lexicon.wordnet import LEXICOGRAPHER_FILES
from hcan.accurate.frozen import FrozenEncoder
from hcan.accurate.pretrained import Pretrained
from wsd_tag.glosses.candidates import Candidates
from wsd_tag.inventory import Inventory, Synset

_GLOSS_PIECES = 48
_ROW_LENGTH = 64
_FILE_MARK = 4  # what marks a synset's file, beside features whose root mean square is 1
_ANTONYM = "!"  # WordNet's pointer symbol


def gloss_text(synset: Synset) -> str:
    """Its lemmas, its definition and its first example."""
    lemmas = ", ".join(synset.lemmas).replace("_", " ")
    return "; ".join([f"{lemmas}: {synset.definition}", *synset.examples[:1]])


def gloss_features(inventory: Inventory, encoder: Pretrained, policy: str) -> np.ndarray:
    """For each synset of `Candidates`: its gloss's vector, its neighbours' mean, and its file."""
    numbers = Candidates(inventory).synsets
    synsets = [inventory.synset(number) for number in numbers.tolist()]

    vectors = _text_vectors([gloss_text(synset) for synset in synsets], encoder, policy)
    vectors -= vectors.mean(axis=0)
    vectors /= np.sqrt(np.mean(vectors**2, axis=1, keepdims=True)) + 1e-9

    neighbours = neighbour_means(inventory, numbers, vectors)
    files = [synset.lexicographer_file for synset in synsets]
    file_marks = _FILE_MARK * np.eye(LEXICOGRAPHER_FILES)[files]
    return np.concatenate([vectors, neighbours, file_marks], axis=1, dtype=np.float16)


def _text_vectors(texts: Sequence[str], encoder: Pretrained, policy: str) -> np.ndarray:
    """Each text's mean state at the encoder's top layer."""
    arrays = encoder.arrays()
    layers = int(arrays["layers"])
    frozen = FrozenEncoder(
        arrays,
        layers,
        tap=layers,
        length=_ROW_LENGTH,
        policy=policy,
        cache_key=encoder.provenance["fingerprint"],
        outputs=["tapped"],
    )
    rows = frozen.packer.texts(texts, _GLOSS_PIECES)
    vectors = np.empty((len(texts), len(arrays["gain"])), np.float32)
    for numbers, batch in frozen.batches(rows, "glosses"):
        vectors[numbers] = batch["tapped"]
    return vectors


def neighbour_means(inventory: Inventory, synsets: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For each of `synsets`, the mean vector of those among them that it links to, bar antonyms."""
    index_of = {synset: index for index, synset in enumerate(synsets.tolist())}
    means = np.zeros_like(vectors)
    for synset, index in index_of.items():
        neighbours = [
            index_of[other]
            for symbol, other in inventory.synset(synset).relations
            if symbol != _ANTONYM and other in index_of
        ]
        if neighbours:
            means[index] = vectors[neighbours].mean(axis=0)
    return means
