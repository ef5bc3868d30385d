"""The network that chooses among a text's readings, and its inputs.

Axes: L tokens, R readings, K readings that start at one token. Nothing here sees letter case.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from wsd_tag.arrays import Arrays, unpack_lines
from wsd_tag.frontend.lexicon import INFLECTIONS, POS, Lexicon, Readings, distinct
from wsd_tag.vocabulary import UNKNOWN, Vocabulary

REACH = 4  # tokens on each side
KINDS = len(POS) * len(INFLECTIONS)
CLUES = KINDS + len(POS) + 2  # for each token
FACTS = KINDS + 8  # for each reading
ABSENT = -1e9
_FAMILIAR = 300  # an entry that is wrong this often is also a function word or an auxiliary


def ending(token: str) -> str:
    """What stands for a token that is too rare to have a learned vector."""
    return "-0" if token[0].isdigit() else "-" + token[-3:]


class Featurizer:
    def __init__(self, arrays: Arrays) -> None:
        self.lexicon = Lexicon(arrays)
        self.vocabulary = Vocabulary(unpack_lines(arrays["vocabulary"]))
        self.shapes = Vocabulary(unpack_lines(arrays["shapes"]))  # frequent words, and endings

    def __call__(
        self, tokens: Sequence[str], gaps: Sequence[str], sentences: np.ndarray, counts: np.ndarray
    ) -> tuple[Readings, Arrays]:
        """`counts` [words, inflections, 2] is how often a reading was right and wrong in SemCor."""
        (types, ids), size = distinct(tokens), len(tokens)
        readings = first, last, word, inflection = self.lexicon.readings(tokens, sentences)
        hyphens = np.fromiter(map(str.__contains__, gaps, itertools.repeat("-")), bool, size)

        pos, multiword = self.lexicon.pos[word], last > first
        kind = pos * len(INFLECTIONS) + inflection
        right, wrong = np.log1p(counts[word, inflection].T, dtype=np.float32) / 4
        facts = np.zeros((len(word), FACTS), np.float32)
        facts[np.arange(len(word)), kind] = 1
        columns = [
            right,
            wrong,
            np.log1p(counts[word, :, 0].sum(axis=1)) / 4,
            np.log(self.lexicon.sense_counts[word]) / 2,
            right > 0,
            multiword,
            last > first + 1,
            multiword & hyphens[last],
        ]
        facts[:, KINDS:] = np.stack(columns, axis=1)

        clues = np.zeros((size, CLUES), np.float32)
        clues[first[~multiword], kind[~multiword]] = 1
        np.maximum.at(clues, (first, KINDS + pos), 0.5 + right - wrong)
        clues[last[multiword], -2], clues[:, -1] = 1, hyphens

        around = np.arange(size)[:, None] + np.arange(-REACH, REACH + 1)
        inside = np.pad(sentences, REACH, constant_values=-1)[around + REACH] == sentences[:, None]
        starts, bounds = np.unique(first, return_index=True)
        column = np.arange(len(first)) - bounds[starts.searchsorted(first)]
        options = np.zeros((size, 1 + column.max(initial=0)), np.int32)
        options[first, column] = np.arange(1, len(first) + 1)
        shapes = np.array(self.shapes.ids(types), np.int32)
        for i in np.flatnonzero(shapes == UNKNOWN).tolist():
            if types[i][-1].isalnum() or len(types[i]) > 1:
                [shapes[i]] = self.shapes.ids([ending(types[i])])
            else:  # a sign that SemCor lacks, such as a slash or an emoji
                types[i], [shapes[i]] = ",", self.shapes.ids(",")
        return readings, {
            "tokens": np.array(self.vocabulary.ids(types), np.int32)[ids],
            "shapes": shapes[ids],
            "clues": clues,
            "around": ((around + 1) * inside).astype(np.int32),  # from 1; 0 is outside the sentence
            "first": first.astype(np.int32),
            "last": last.astype(np.int32),
            "facts": facts,
            "familiar": counts[word, :, 1].sum(axis=1) >= _FAMILIAR,
            "options": options,  # [L, K], readings from 1
        }


def option_scores(
    ops: Any, w: Mapping[str, Any], batch: Mapping[str, Any], dropout: Callable[[Any], Any]
) -> Any:
    """[L, K]: the log odds of each reading that starts at a token, against starting none."""
    looked_up = [ops.take(w[f"{x}_table"], batch[x], axis=0) for x in ("tokens", "shapes")]
    inputs = ops.concatenate([*looked_up, ops.reshape(batch["clues"], (-1, CLUES))], axis=1)
    inputs = dropout(ops.relu(ops.matmul(inputs, w["token"]) + w["token_bias"]))
    inputs = ops.take(ops.concatenate([w["outside"], inputs]), batch["around"], axis=0)
    inputs = ops.reshape(inputs, (-1, w["window"].shape[0]))
    states = dropout(ops.relu(ops.matmul(inputs, w["window"]) + w["window_bias"]))
    hidden = ops.matmul(ops.reshape(batch["facts"], (-1, FACTS)), w["facts"])
    for end in ("first", "last"):
        hidden = hidden + ops.take(ops.matmul(states, w[end]), batch[end], axis=0)
    scores = ops.reshape(ops.matmul(ops.relu(hidden), w["score"]), (-1,))
    scores = ops.concatenate([ops.full((1,), ABSENT, dtype="float32"), scores])
    return ops.take(scores, batch["options"], axis=0)
