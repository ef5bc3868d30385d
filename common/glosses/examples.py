"""WordNet's examples as labelled sentences. They show many senses that SemCor never does."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from common.resources import load
from common.text.overlap import OverlapFilter
from wsd_tag.frontend.lexicon import Irregular, Lexicon, distinct, lexicon_arrays
from wsd_tag.inventory import Inventory
from wsd_tag.records import Sentence, Target
from wsd_tag.tokens import Located, locate


class _Example(NamedTuple):
    synset: int  # its number in the inventory
    text: str
    located: Located


class _Match(NamedTuple):
    """Where an example shows one of its synset's lemmas."""

    first: int  # among the example's tokens
    last: int
    entry: int  # its number in the inventory
    sense: int  # likewise


def training_examples(inventory: Inventory, overlap: OverlapFilter) -> list[Sentence]:
    """`example_sentences`, with the irregular forms that belong to the inventory."""
    return example_sentences(inventory, load.irregular_forms(inventory), overlap)


def example_sentences(
    inventory: Inventory, irregular: Iterable[Irregular], overlap: OverlapFilter
) -> list[Sentence]:
    """Each example whose longest match with its synset's lemmas is an ambiguous word."""
    examples = _clean_examples(inventory, overlap)
    matches = _longest_matches(examples, inventory, irregular)
    sentences = []
    for number, match in sorted(matches.items()):
        lemma, pos = inventory.word(match.entry)
        if len(inventory.senses(lemma, pos)) > 1:
            name = f"example{number}"
            words = _words(examples[number], match)
            target = Target(name, match.first, lemma, pos, (inventory.keys[match.sense],))
            sentences.append(Sentence(name, words, ("",) * len(words), (target,)))
    return sentences


def _clean_examples(inventory: Inventory, overlap: OverlapFilter) -> list[_Example]:
    """All but those that repeat development or test text."""
    examples = []
    for number, synset in enumerate(inventory.synsets()):
        for text in synset.examples:
            located = locate(text)
            if overlap.clean([located.tokens]):
                examples.append(_Example(number, text, located))
    return examples


def _longest_matches(
    examples: Sequence[_Example], inventory: Inventory, irregular: Iterable[Irregular]
) -> dict[int, _Match]:
    """By the number of each example that has a match. Of equally long ones, the first wins."""
    tokens = [token for example in examples for token in example.located.tokens]
    if not tokens:
        return {}
    lengths = [len(example.located.tokens) for example in examples]
    example_starts = np.cumsum([0, *lengths]).tolist()
    example_of_token = np.repeat(np.arange(len(examples)), lengths)
    lexicon = Lexicon(lexicon_arrays(inventory, irregular))
    readings = lexicon.readings(*distinct(tokens), example_of_token)

    senses = _senses_by_entry_and_synset(inventory)
    longest_first = np.argsort(readings.first - readings.last, kind="stable")
    columns = [example_of_token[readings.first], readings.first, readings.last, readings.word]
    table = np.stack(columns, axis=1)
    matches: dict[int, _Match] = {}
    for number, first, last, entry in table[longest_first].tolist():
        sense = senses.get((entry, examples[number].synset))
        if sense is not None and number not in matches:
            start = example_starts[number]
            matches[number] = _Match(first - start, last - start, entry, sense)
    return matches


def _senses_by_entry_and_synset(inventory: Inventory) -> dict[tuple[int, int], int]:
    sense_counts = np.diff(inventory.word_starts)
    entries = np.repeat(np.arange(len(sense_counts)), sense_counts).tolist()
    synsets = inventory.arrays["sense_synsets"].tolist()
    return {pair: sense for sense, pair in enumerate(zip(entries, synsets, strict=True))}


def _words(example: _Example, match: _Match) -> tuple[str, ...]:
    """The tokens as they were typed. Those of the match become one word, such as took_off."""
    starts = example.located.starts
    ends = example.located.ends
    words = [example.text[start:end] for start, end in zip(starts, ends, strict=True)]
    matched_text = example.text[starts[match.first] : ends[match.last]]
    words[match.first : match.last + 1] = ["_".join(matched_text.split())]
    return tuple(words)
