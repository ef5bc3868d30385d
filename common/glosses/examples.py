"""WordNet's examples as labelled sentences. They show many senses that SemCor never does."""

from collections.abc import Iterable

import numpy as np

from common.text.overlap import OverlapFilter
from wsd_tag.frontend.lexicon import Irregular, Lexicon, lexicon_arrays
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, Target
from wsd_tag.tokens import locate


def example_sentences(
    inventory: Inventory, irregular: Iterable[Irregular], overlap: OverlapFilter
) -> list[Sentence]:
    """Each example whose longest match with its synset's lemmas is an ambiguous word."""
    examples = [
        (number, text, located)
        for number, synset in enumerate(inventory.synsets())
        for text in synset.examples
        if overlap.clean([(located := locate(text)).tokens])
    ]
    tokens = [token for *_, located in examples for token in located.tokens]
    if not tokens:
        return []
    lengths = [len(located.tokens) for *_, located in examples]
    owners, origins = np.repeat(np.arange(len(examples)), lengths), np.cumsum([0, *lengths])
    readings = Lexicon(lexicon_arrays(inventory, irregular)).readings(tokens, owners)

    sense_words = np.repeat(
        np.arange(len(inventory.word_starts) - 1), np.diff(inventory.word_starts)
    )
    pairs = zip(sense_words.tolist(), inventory.arrays["sense_synsets"].tolist(), strict=True)
    senses = {pair: sense for sense, pair in enumerate(pairs)}
    matches: dict[int, tuple[int, int, int]] = {}
    order = np.argsort(readings.first - readings.last, kind="stable")
    for first, last, word, _ in np.stack(readings, axis=1)[order].tolist():
        owner = int(owners[first])
        if (word, examples[owner][0]) in senses:
            matches.setdefault(owner, (first - origins[owner], last - origins[owner], word))

    sentences = []
    for owner, (first, last, word) in sorted(matches.items()):
        (number, text, located), (lemma, pos) = examples[owner], inventory.word(word)
        if len(inventory.senses(lemma, pos)) > 1:
            words = [text[a:b] for a, b in zip(located.starts, located.ends, strict=True)]
            words[first : last + 1] = [
                "_".join(text[located.starts[first] : located.ends[last]].split())
            ]
            name, key = f"example{owner}", inventory.keys[senses[word, number]]
            target = Target(name, int(first), lemma, pos, (key,))
            sentences.append(Sentence(name, tuple(words), ("",) * len(words), (target,)))
    return sentences
