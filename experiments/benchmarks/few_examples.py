"""How well a shipped model learns a corpus's own senses from a few examples of each."""

import collections
import random
import statistics
from collections.abc import Iterator

import wsd_tag
from common.resources import load
from experiments.benchmarks.comparisons import Line
from experiments.benchmarks.workloads import Workload
from wsd_tag import Example, Tagger
from wsd_tag.records import Sentence

_COUNTS = (1, 3, 10, 30)
_DRAWS = 5
_DEVELOPMENT = 5  # each so many instances, one served to choose the classifier, and is left out


def _example(sentence: Sentence) -> Example:
    [target] = sentence.targets
    before = "".join(f"{word} " for word in sentence.words[: target.position])
    end = len(before) + len(sentence.words[target.position])
    text = " ".join(sentence.words)
    return Example(text, len(before), end, target.senses[0], target.lemma, target.pos)


def _accuracy(tagger: Tagger, instances: list[Example], count: int, seed: int) -> float:
    by_sense = collections.defaultdict(list)
    for instance in random.Random(seed).sample(instances, len(instances)):
        by_sense[instance.sense].append(instance)
    adapted = tagger.adapted(own for group in by_sense.values() for own in group[:count])
    left_over = [own for group in by_sense.values() for own in group[count:]]
    right = 0
    for instance, words in zip(
        left_over, adapted.tag_many(own.text for own in left_over), strict=True
    ):
        span = instance.start, instance.end, instance.lemma, instance.pos
        # `tag_many` is quicker, and wherever it has this very word, `tag_spans` gives the same.
        same = [word for word in words if (word.start, word.end, word.lemma, word.pos) == span]
        [word] = same or adapted.tag_spans(instance.text, [span])
        right += word is not None and word.sense_key == instance.sense
    return 100 * right / len(left_over)


def curve(workload: Workload, model: str) -> Iterator[Line]:
    tagger = wsd_tag.load(model)
    corpora = {}
    for name in load.LEXICAL_SAMPLES:
        numbered = enumerate(load.corpus(name).value)
        corpora[name] = [_example(own) for number, own in numbered if number % _DEVELOPMENT]
    for count in _COUNTS:
        means = {
            name: statistics.mean(_accuracy(tagger, own, count, seed) for seed in range(_DRAWS))
            for name, own in corpora.items()
        }
        means["mean"] = statistics.mean(means.values())
        yield {"name": f"adapted_with_{count}", **{k: round(v, 1) for k, v in means.items()}}
