"""The paper's baseline: the LSTM language model of Yuan et al., as Le et al. rebuilt it."""

from typing import Any

import keras
import numpy as np
from keras import ops

from common.nn.lstm import PackedLstm
from common.nn.packing import plan_packing
from fofe_wsd.paper.model import ContextEncoder
from wsd_tag.arrays import Arrays
from wsd_tag.vocabulary import PADDING


@keras.saving.register_keras_serializable("fofe_wsd")
class LstmEncoder(ContextEncoder):
    """Reads each target's sentence from the left, with a blank for the target, and keeps the end.

    The first of `hidden_sizes` is the LSTM's. Like a FOFE code, it sees `window` tokens each way.
    """

    few_large_operations = False

    def _reader(self) -> tuple[Any, int, tuple[int, ...]]:
        units, *rest = self.settings.hidden_sizes
        lstm = PackedLstm(units, bidirectional=False, name="lstm", dtype=self.dtype_policy)
        lstm.build((None, self.settings.embedding_size))
        return lstm, units, tuple(rest)

    def inputs(self, batch: Arrays, static: bool = False) -> Arrays:
        """Gives each target a sequence of its own, and packs them."""
        tokens, sentences, window = batch["tokens"], batch["sentences"], self.settings.window
        chosen = batch.get("chosen", np.arange(batch["first"].size))
        rows = chosen[:, None] // batch["first"].shape[1]
        first, last = (batch[end].ravel()[chosen, None] for end in ("first", "last"))
        offsets = np.arange(-window, window + 1)
        positions = np.where(offsets > 0, last, first) + offsets
        clipped = positions.clip(0, tokens.shape[1] - 1)
        real = (positions == clipped) & (sentences[rows, clipped] == sentences[rows, first])
        blanked = np.where(offsets == 0, PADDING, tokens[rows, clipped])

        order = np.argsort(~real, axis=1, kind="stable")
        packing = plan_packing(np.take_along_axis(real, order, 1), static)
        own = {
            "tokens": packing.pack(np.take_along_axis(blanked, order, 1)),
            "used": packing.pack(packing.real),
            "ends": packing.slots[np.arange(len(chosen)), real.sum(axis=1) - 1],
        }
        return batch | own | ({} if static else {"sizes": packing.sizes})

    def _read(self, embeddings: Any, batch: dict[str, Any]) -> Any:
        steps = 2 * self.settings.window + 1
        states = self.reader(embeddings, batch["used"], steps=steps, sizes=batch.get("sizes"))
        return ops.take(states, batch["ends"], axis=0)
