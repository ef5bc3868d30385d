"""Makes a file of answers ready to be scored against gold labels, or says why it can't be."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from common.formats.collector import collector_paused
from common.formats.instance_ids import Name, distinct_ids, matched
from common.formats.key_lines import KeyLines, Weights, looks_like_key
from common.formats.labels import SEMCOR_TOLERANCE, require_labels, respelled
from common.formats.readers import XML_SUFFIXES, is_semcor, read_corpus
from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory
from wsd_tag.records import SPECIAL_TAGS, Answers, gold_of

log = logging.getLogger(__name__)
# Among sense keys, so few lines with other labels are slips, such as a title or a total.
_STRAY_LINES, _STRAY_SHARE = 3, 0.05


class Comparison(NamedTuple):
    gold: Answers
    predicted: Answers  # under the gold ids
    shares: dict[str, dict[str, float]]  # of the instances that have several weighted answers


@collector_paused()
def compare(
    gold_path: Path, predicted_path: Path, load_wordnet: Callable[[], Inventory] | None
) -> Comparison:
    """`gold_path` is a key file or a corpus. Without `load_wordnet`, any labels are taken."""
    is_corpus = gold_path.is_dir() or gold_path.suffix.lower() in XML_SUFFIXES
    if is_corpus:
        labels = _corpus_labels(gold_path)
        lines = KeyLines(predicted_path)
    else:
        gold_lines, lines = KeyLines(gold_path), KeyLines(predicted_path)
        if gold_lines.has_items is None:
            sure_names = () if lines.has_items is None else lines.instances()
            gold_lines.settle_columns({name.id for name in sure_names})
        labels = {name: tuple(senses) for name, senses in gold_lines.instances().items()}
    lines.settle_columns({name.id for name in labels})
    answers = lines.instances()
    owners = matched(answers, labels, predicted_path)
    if not owners:
        raise WsdError(
            f"{predicted_path}: none of its ids, such as {next(iter(answers)).id}, is in "
            f"{gold_path}, whose first is {next(iter(labels)).id}"
        )

    ids = dict(zip(labels, distinct_ids(labels), strict=True))
    gold = {ids[name]: senses for name, senses in labels.items()}
    weights = {ids[owner]: answers[name] for name, owner in owners.items()}
    gold_labels, predicted_labels = _labels_in(gold.values()), _labels_in(weights.values())
    _require_one_kind(gold_labels, predicted_labels, gold_path, predicted_path)
    if load_wordnet and any(map(looks_like_key, gold_labels)):
        wordnet = load_wordnet()
        keys = {label: respelled(label, wordnet) for label in gold_labels | predicted_labels}
        tolerance = SEMCOR_TOLERANCE if is_corpus and is_semcor(gold_path) else 0.0
        gold = _held_to_wordnet(gold, keys, gold_path, tolerance)
        weights = {id: {keys.get(s) or s: w for s, w in own.items()} for id, own in weights.items()}
    if special := sum(map(SPECIAL_TAGS.issuperset, gold.values())):
        message = "%s: %d instances have only the tag U or P; as in Senseval's scorer, they count"
        log.warning(message, gold_path, special)
    shares = {
        id: _shares(own, f"{predicted_path}: {id}")
        for id, own in weights.items()
        if len(own) > 1 and set(own.values()) != {None}
    }
    return Comparison(gold, {id: tuple(own) for id, own in weights.items()}, shares)


def _corpus_labels(path: Path) -> dict[Name, tuple[str, ...]]:
    sentences = read_corpus(path)
    require_labels(sentences, path)
    return {Name("", id): tuple(senses) for id, senses in gold_of(sentences).items()}


def _labels_in(instances: Iterable[Iterable[str]]) -> set[str]:
    return {label for labels in instances for label in labels} - SPECIAL_TAGS


def _require_one_kind(
    gold: Collection[str], predicted: Collection[str], gold_path: Path, predicted_path: Path
) -> None:
    """Sense keys against other labels would score 0, however good the answers are."""
    if gold and predicted and any(map(looks_like_key, gold)) != any(map(looks_like_key, predicted)):
        raise WsdError(
            f"{predicted_path}: its senses, such as {min(predicted)}, are of another kind than "
            f"those of {gold_path}, such as {min(gold)}"
        )


def _held_to_wordnet(
    gold: Answers, keys: Mapping[str, str | None], path: Path, tolerance: float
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
