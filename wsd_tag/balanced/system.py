"""The balanced model as something that answers instances. It needs no TensorFlow."""

import functools
from collections.abc import Sequence

import numpy as np

from wsd_tag import numpy_ops
from wsd_tag.arrays import Arrays, require_arrays
from wsd_tag.balanced import EXPORTED
from wsd_tag.balanced.encoder import Encoder
from wsd_tag.balanced.network import contexts
from wsd_tag.balanced.pieces import Cutter
from wsd_tag.compact import expanded
from wsd_tag.glosses.portable import Encoded, PortableSystem, Text
from wsd_tag.instances import Instances, encode
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence
from wsd_tag.vocabulary import OpenVocabulary, Vocabulary

ENCODER_FILES = ("model.bin", "config.json", "vocabulary.json")  # each is an array of bytes
_REQUIRED = (*ENCODER_FILES, "tokenizer", "row_length", "hidden", "senses", "calibration")


class BalancedSystem(PortableSystem):
    def __init__(self, stored: Arrays, inventory: Inventory) -> None:
        require_arrays(stored, _REQUIRED, EXPORTED)
        super().__init__(stored, inventory, Vocabulary(()))
        self._weights = expanded(stored, leaving=(*ENCODER_FILES, "tokenizer", "senses"))
        self._cutter = Cutter(stored["tokenizer"], int(stored["row_length"]))
        files = {name: stored[name].tobytes() for name in ENCODER_FILES}
        self._encoder = Encoder(files, self._cutter, width=len(stored["hidden"]))

    def encoded(self, text: Text) -> Encoded:
        return Encoded(text.tokens, self._encoder.token_states(self._cutter.cut(text)))

    def contexts(self, encoded: Encoded, instances: Instances, chosen: np.ndarray) -> np.ndarray:
        assert encoded.states is not None
        ends = encoded.states[instances.first[chosen]], encoded.states[instances.last[chosen]]
        return contexts(numpy_ops, self._weights, *ends, numpy_ops.no_dropout)

    def scores(self, sentences: Sequence[Sentence]) -> tuple[Instances, np.ndarray]:
        vocabulary = OpenVocabulary(())
        instances = encode(sentences, vocabulary, self.inventory)
        encoded = self.encoded(Text.of(instances, vocabulary.words))
        return instances, self.scores_by(functools.partial(self.encoded_scores, encoded), instances)
