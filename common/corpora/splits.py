"""Cuts development and test data from a training corpus. No cut depends on a run's seed."""

import random
import unicodedata
from collections.abc import Sequence

from wsd_tag.records import Sentence, targets_of

type Split = tuple[list[Sentence], list[Sentence]]  # what is left to train on, and what was cut


def hold_out(sentences: list[Sentence], share: float) -> Split:
    """Cuts evenly spaced documents, or sentences if there are too few documents."""
    if not share:
        return sentences, []
    units: list[str | int] = [sentence.document for sentence in sentences]
    if len(set(units)) * share < 1:
        units = list(range(len(sentences)))
    pairs = list(zip(units, sentences, strict=True))
    labelled_units = list(dict.fromkeys(unit for unit, sentence in pairs if sentence.targets))
    if not labelled_units:
        return sentences, []

    # The units are divided into equal stretches, and the middle one of each is cut.
    stretches = max(1, round(len(labelled_units) * share))
    middles = [(2 * i + 1) * len(labelled_units) // (2 * stretches) for i in range(stretches)]
    held = {labelled_units[middle] for middle in middles}
    left = [sentence for unit, sentence in pairs if unit not in held]
    return left, [sentence for unit, sentence in pairs if unit in held]


def move_modifiers(sentences: list[Sentence], count: int) -> Split:
    """Section 4.2 of the HCAN paper: SE7 has no adjectives or adverbs, so it borrows some."""
    if not count:
        return sentences, []
    ids = [target.id for target in targets_of(sentences) if target.pos in ("a", "r")]
    moved_ids = set(random.Random(0).sample(ids, min(count, len(ids) // 2)))
    left, cut = [], []
    for sentence in sentences:
        staying = tuple(target for target in sentence.targets if target.id not in moved_ids)
        moving = tuple(target for target in sentence.targets if target.id in moved_ids)
        left.append(sentence._replace(targets=staying))
        if moving:
            cut.append(sentence._replace(targets=moving))
    return left, cut


def without_copies(train: list[Sentence], scored: Sequence[Sentence]) -> list[Sentence]:
    """Drops the training sentences that are also among the `scored` ones."""
    scored_texts = {_plain_text(sentence) for sentence in scored if sentence.targets}
    return [sentence for sentence in train if _plain_text(sentence) not in scored_texts]


def _plain_text(sentence: Sentence) -> str:
    """Without what two copies may differ in: spacing, letter case, accents and ligatures."""
    text = "".join(sentence.words).replace("_", "").casefold()
    if text.isascii():
        return text
    characters = unicodedata.normalize("NFKD", text)
    return "".join(c for c in characters if unicodedata.category(c) not in ("Mn", "Cf"))
