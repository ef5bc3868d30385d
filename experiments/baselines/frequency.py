"""The two baselines that ignore the context."""

import collections
from collections.abc import Sequence

from wsd_tag.inventory import Inventory
from wsd_tag.records import Answers, Sentence, targets_of


class FrequentSense:
    """Answers with the sense seen most in `train`. Ties and unseen words take the earliest sense.

    With no training data it is WordNet's first sense.
    """

    def __init__(self, inventory: Inventory, train: Sequence[Sentence] = ()) -> None:
        self.inventory = inventory
        self.counts = collections.Counter(
            (target.lemma, key) for target in targets_of(train) for key in target.senses
        )

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        answers = {}
        for target in targets_of(sentences):
            keys = self.inventory.candidates(target.lemma, target.pos)
            if keys:
                counts = [self.counts[target.lemma, key] for key in keys]
                answers[target.id] = (keys[counts.index(max(counts))],)
        return answers
