"""Holding a corpus's labels to a sense inventory."""

from collections.abc import Sequence

from wsd_tag.errors import WsdError
from wsd_tag.inventory import Inventory, Word
from wsd_tag.records import (
    SPECIAL_TAGS,
    GuessedTarget,
    Sentence,
    Target,
    gold_of,
    key_pos,
    targets_of,
)

# SemCor 3.0 still carries the tags of senses that WordNet has dropped since 1.6: 3.5% of them all,
# and more in single documents.
SEMCOR_TOLERANCE = 0.15


def require_labels(sentences: Sequence[Sentence], name: object) -> None:
    gold, targets = gold_of(sentences), targets_of(sentences)
    missing = [target.id for target in targets if target.id not in gold]
    if missing:
        raise WsdError(
            f"{name}: {missing[0]} has no label; {len(missing)} of {len(targets)} instances have "
            "none (a file NAME.data.xml or NAME.xml needs them all in NAME.gold.key.txt beside it)"
        )


def word_of(key: str) -> Word:
    """The lemma and part of speech that a sense key belongs to."""
    return key.rpartition("%")[0], key_pos(key)


def respelled(key: str, inventory: Inventory, word: Word | None = None) -> str | None:
    """`key` as `inventory` has it, if it is a sense of `word`, by default the key's own."""
    sense = inventory.find(*(word or word_of(key)), key)
    return None if sense is None else inventory.keys[sense]


def resolve_labels(
    sentences: Sequence[Sentence], inventory: Inventory, name: object, tolerance: float = 0.0
) -> tuple[list[Sentence], int]:
    """Respells labels as `inventory` has them, and drops the targets that are left with none.

    Returns the sentences and how many targets were dropped. Senseval's special tags may always be
    dropped. Without a `tolerance` any other unknown label is an error; with one, that share of the
    targets may have nothing else.
    """
    resolved, unknown = [], []
    total = dropped = 0
    for sentence in sentences:
        targets = []
        for target in sentence.targets:
            word = None if isinstance(target, GuessedTarget) else (target.lemma, target.pos)
            labels = [label for label in target.senses if label not in SPECIAL_TAGS]
            spellings = {label: respelled(label, inventory, word) for label in labels}
            senses = tuple(dict.fromkeys(filter(None, spellings.values())))
            strangers = [label for label, key in spellings.items() if not key]
            if strangers and not (tolerance and senses):
                unknown.append((strangers[0], target))
            if senses:
                targets.append(target._replace(senses=senses))
        total += len(sentence.targets)
        dropped += len(sentence.targets) - len(targets)
        resolved.append(sentence._replace(targets=tuple(targets)))
    if len(unknown) > tolerance * total:
        label, first = unknown[0]
        raise WsdError(
            f"{name}: {len(unknown)} of {total} keys ({len(unknown) / total:.1%}) are not senses "
            f"of their word in {inventory.name}, such as {label} for {first.lemma} at "
            f"{first.id}; is the corpus labelled with another WordNet version?"
        )
    return resolved, dropped


def named_by_labels(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Gives each target whose word was guessed the word of its sense keys.

    Only for what is trained on: in development or test data it would give the answer away.
    """
    return [s._replace(targets=tuple(map(_named_by_labels, s.targets))) for s in sentences]


def _named_by_labels(target: Target) -> Target:
    words = [word_of(key) for key in target.senses if key_pos(key)]
    if not (words and isinstance(target, GuessedTarget)):
        return target
    lemma, pos = (target.lemma, target.pos) if (target.lemma, target.pos) in words else words[0]
    senses = tuple(key for key in target.senses if word_of(key) == (lemma, pos))
    return target._replace(lemma=lemma, pos=pos, senses=senses)
