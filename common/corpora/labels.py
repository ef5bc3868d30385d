"""Holding a corpus's labels to a sense inventory."""

from collections.abc import Sequence

from common.corpora.records import Sentence, targets_of
from common.errors import WsdError
from common.lexicon.inventory import Inventory

# SemCor 3.0 still carries the tags of senses that WordNet has dropped since 1.6: 3.5% of them all,
# and more in single documents.
SEMCOR_TOLERANCE = 0.15


def require_labels(sentences: Sequence[Sentence], name: object) -> None:
    for target in targets_of(sentences):
        if not target.senses:
            raise WsdError(
                f"{name}: {target.id} has no label (an all-words file NAME.data.xml needs "
                "NAME.gold.key.txt beside it)"
            )


def resolve_labels(
    sentences: Sequence[Sentence], inventory: Inventory, name: object, tolerance: float = 0.0
) -> tuple[list[Sentence], int]:
    """Respells labels as `inventory` has them, and drops the targets that are left with none.

    Returns the sentences and how many targets were dropped. More than the share `tolerance` is an
    error.
    """
    resolved, unknown, total = [], [], 0
    for sentence in sentences:
        targets = []
        for target in sentence.targets:
            found = (inventory.find(target.lemma, target.pos, key) for key in target.senses)
            senses = tuple(inventory.keys[sense] for sense in found if sense is not None)
            if senses:
                targets.append(target._replace(senses=tuple(dict.fromkeys(senses))))
            else:
                unknown.append(target)
        total += len(sentence.targets)
        resolved.append(sentence._replace(targets=tuple(targets)))
    if len(unknown) > tolerance * total:
        first = unknown[0]
        raise WsdError(
            f"{name}: {len(unknown)} of {total} keys ({len(unknown) / total:.1%}) are not senses "
            f"of their word in {inventory.name}, such as {first.senses[0]} for {first.lemma} at "
            f"{first.id}; is the corpus labelled with another WordNet version?"
        )
    return resolved, len(unknown)
