"""Makes answers ready to be scored against gold labels, or says why they can't be."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from common.formats.collector import collector_paused
from common.formats.instance_ids import Name, distinct_ids, matched
from common.formats.key_lines import KeyLines, Weights, looks_like_key
from common.formats.labels import respelled
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.records import SPECIAL_TAGS, Answers

log = logging.getLogger(__name__)
# Among sense keys, so few lines with other labels are slips, such as a title or a total.
_STRAY_LINES, _STRAY_SHARE = 3, 0.05
# Answers are for another corpus if more than this many, and this share, are for other words.
_FEWEST_STRANGERS, _STRANGER_SHARE = 5, 0.8


class Labels(NamedTuple):
    """Gold labels or answers that come from a corpus or a model, and not from a key file."""

    source: str
    senses: Answers
    tolerance: float = 0.0  # the share of gold instances that may have no key of WordNet's

    def __str__(self) -> str:
        return self.source


class Comparison(NamedTuple):
    gold: Answers
    predicted: Answers  # under the gold ids
    shares: dict[str, dict[str, float]]  # of the instances that have several weighted answers


@collector_paused()
def compare(
    gold_source: Path | Labels,
    sources: Sequence[Path | Labels],
    load_wordnet: Callable[[], Inventory] | None,
) -> list[Comparison]:
    """One for each source of answers. Without `load_wordnet`, any labels are taken."""
    gold_file, *files = (KeyLines(s) if isinstance(s, Path) else s for s in (gold_source, *sources))
    if isinstance(gold_file, KeyLines) and gold_file.has_items is None:
        sure_files = [file for file in files if getattr(file, "has_items", False) is not None]
        gold_file.settle_columns({name.id for file in sure_files for name in _instances(file)})
    labels = {name: tuple(senses) for name, senses in _instances(gold_file).items()}
    ids = dict(zip(labels, distinct_ids(labels), strict=True))
    gold = {ids[name]: senses for name, senses in labels.items()}
    gold_labels = _labels_in(gold.values())

    all_weights = []
    for source, file in zip(sources, files, strict=True):
        weights = _under_gold_ids(file, ids, source, gold_source)
        _require_one_kind(gold_labels, _labels_in(weights.values()), gold_source, source)
        _require_same_words(gold, weights, gold_source, source)
        all_weights.append(weights)

    keys: dict[str, str | None] = {}
    if load_wordnet and any(map(looks_like_key, gold_labels)):
        wordnet = load_wordnet()
        every_label = gold_labels.union(*(_labels_in(own.values()) for own in all_weights))
        keys = {label: respelled(label, wordnet) for label in every_label}
        gold = _held_to_wordnet(gold, keys, gold_source, getattr(gold_source, "tolerance", 0.0))
    if special := sum(map(SPECIAL_TAGS.issuperset, gold.values())):
        message = "%s: %d instances have only the tag U or P; as in Senseval's scorer, they count"
        log.warning(message, gold_source, special)
    pairs = zip(all_weights, sources, strict=True)
    return [_comparison(gold, weights, keys, source) for weights, source in pairs]


def _instances(file: KeyLines | Labels) -> dict[Name, Weights]:
    if isinstance(file, KeyLines):
        return file.instances()
    return {Name("", id): dict.fromkeys(senses) for id, senses in file.senses.items()}


def _under_gold_ids(
    file: KeyLines | Labels, ids: Mapping[Name, str], source: object, gold_source: object
) -> dict[str, Weights]:
    """The file's answers to the gold instances, whose `ids` are distinct."""
    if isinstance(file, KeyLines):
        file.settle_columns({name.id for name in ids})
    answers = _instances(file)
    owners = matched(answers, ids, source)
    if not owners:
        raise WsdError(
            f"{source}: none of its ids, such as {next(iter(answers)).id}, is in "
            f"{gold_source}, whose first is {next(iter(ids)).id}"
        )
    return {ids[owner]: answers[name] for name, owner in owners.items()}


def _comparison(
    gold: Answers, weights: Mapping[str, Weights], keys: Mapping[str, str | None], source: object
) -> Comparison:
    """`keys` has WordNet's spelling of some labels."""
    predicted, shares = {}, {}
    for id, own in weights.items():
        own = {keys.get(sense) or sense: weight for sense, weight in own.items()}
        predicted[id] = tuple(own)
        if len(own) > 1 and set(own.values()) != {None}:
            shares[id] = _shares(own, f"{source}: {id}")
    return Comparison(gold, predicted, shares)


def _require_same_words(
    gold: Answers, weights: Mapping[str, Weights], gold_source: object, source: object
) -> None:
    """Corpora share ids such as d000.s000.t000, so another's answers would just score near 0."""

    def lemmas(senses: Iterable[str]) -> set[str]:
        return {sense.partition("%")[0] for sense in senses if "%" in sense}

    strangers = []
    for id, senses in weights.items():
        answered, wanted = lemmas(senses), lemmas(gold[id])
        if answered and wanted and answered.isdisjoint(wanted):
            strangers.append(id)
    if len(strangers) > max(_FEWEST_STRANGERS, _STRANGER_SHARE * len(weights)):
        id = strangers[0]
        raise WsdError(
            f"{source}: answers another corpus than {gold_source}; {len(strangers)} answers are "
            f"senses of other words, such as {min(weights[id])} for {gold[id][0]} at {id}"
        )


def _labels_in(instances: Iterable[Iterable[str]]) -> set[str]:
    return {label for labels in instances for label in labels} - SPECIAL_TAGS


def _require_one_kind(
    gold: Collection[str], predicted: Collection[str], gold_source: object, source: object
) -> None:
    """Sense keys against other labels would score 0, however good the answers are."""
    if gold and predicted and any(map(looks_like_key, gold)) != any(map(looks_like_key, predicted)):
        raise WsdError(
            f"{source}: its senses, such as {min(predicted)}, are of another kind than "
            f"those of {gold_source}, such as {min(gold)}"
        )


def _held_to_wordnet(
    gold: Answers, keys: Mapping[str, str | None], path: object, tolerance: float
) -> dict[str, tuple[str, ...]]:
    """`keys` has WordNet's spelling of each label, or None.

    With a `tolerance`, that share of the instances may have no known key, and is left out.
    """
    kept, unknown, stray = {}, [], []
    for id, labels in gold.items():
        lacking = [label for label in labels if looks_like_key(label) and not keys[label]]
        senses = tuple(keys.get(label) or label for label in labels if label not in lacking)
        if senses:
            kept[id] = senses
        if lacking and not (tolerance and senses):
            unknown.append(f"{lacking[0]} at {id}")
        if not SPECIAL_TAGS.issuperset(labels) and not any(map(looks_like_key, labels)):
            stray.append(f"{labels[0]} at {id}")
    if 2 * len(stray) < len(gold) and len(stray) <= max(_STRAY_LINES, _STRAY_SHARE * len(gold)):
        unknown += stray
    if len(unknown) > tolerance * len(gold):
        raise WsdError(
            f"{path}: {len(unknown)} of {len(gold)} keys ({len(unknown) / len(gold):.1%}) are not "
            f"in WordNet 3.0, such as {unknown[0]}; if they are another WordNet version's, "
            "--inventory=labels scores them as they are"
        )
    if unknown:
        log.warning("%s: skipped %d tags that are not in WordNet 3.0", path, len(unknown))
    return kept


def _shares(weights: Weights, place: str) -> dict[str, float]:
    usable = {sense: weight for sense, weight in weights.items() if weight is not None}
    total = sum(usable.values())
    if len(usable) < len(weights) or min(usable.values()) < 0 or not 0 < total < float("inf"):
        raise WsdError(f"{place}: its senses must all have weights of 0 or more, or none may")
    return {sense: weight / total for sense, weight in usable.items()}
