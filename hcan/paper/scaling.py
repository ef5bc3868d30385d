"""Fits a recipe that was made for SemCor to a corpus of another size. SemCor changes nothing."""

import collections
import math

from common.corpora.task import Task
from common.training.settings import TrainingSettings
from hcan.paper.settings import HcanSettings
from wsd_tag.records import targets_of

# The cap is for words that are far commoner than the rest. SemCor has 16 instances to a word.
_CAP_OVER_MEAN = 20

# With this many instances to a word, as in a lexical sample, further epochs go on helping. With
# fewer they only overfit.
_WELL_ATTESTED = 10
_WANTED_STEPS, _MOST_EPOCHS = 200, 50

# From fewer instances than this, the model can't learn to match glosses as well as WordNet's order
# guesses. The prior rises by `_BIAS_SLOPE` each time that the corpus shrinks by a factor of e.
_ENOUGH_INSTANCES, _BIAS_SLOPE = 30_000, 2.75


def scaled_values(
    settings: HcanSettings, training: TrainingSettings, task: Task
) -> dict[str, float]:
    """New values for --lemma_cap, --epochs and --rare_word_bias, where the corpus needs them."""
    words = collections.Counter(
        (target.lemma, target.pos)
        for target in targets_of(task.train)
        if len(task.inventory.senses(target.lemma, target.pos)) > 1
    )
    instances = words.total()
    if not instances:
        return {}
    instances_per_word = instances / len(words)

    values: dict[str, float] = {}
    if settings.lemma_cap:
        values["lemma_cap"] = max(settings.lemma_cap, round(_CAP_OVER_MEAN * instances_per_word))
    if instances_per_word >= _WELL_ATTESTED:
        epochs = math.ceil(_WANTED_STEPS / math.ceil(instances / settings.batch_size))
        values["epochs"] = max(training.epochs, min(epochs, _MOST_EPOCHS))
    if task.inventory.is_wordnet and instances < _ENOUGH_INSTANCES:
        shortfall = math.log(_ENOUGH_INSTANCES / instances)
        values["rare_word_bias"] = round(_BIAS_SLOPE * shortfall, 1)
    return values
