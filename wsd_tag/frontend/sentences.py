"""The words that were found, as the records that every model reads."""

import itertools

import numpy as np

from wsd_tag.frontend.choice import Found
from wsd_tag.frontend.text import Tokens
from wsd_tag.records import Sentence, Target


def sentences_of(tokens: Tokens, found: Found, entries: list[str]) -> list[Sentence]:
    """A sentence's document is the number of its text, and a target's id its place in `found`.

    `entries` are the lexicon's, as "LEMMA POS".
    """
    if not len(tokens):
        return []
    # A multiword entry becomes one word, as in the corpora.
    first, last = found.first, found.last
    begins_word = np.ones(len(tokens), bool)
    for multiword in np.flatnonzero(last > first).tolist():
        begins_word[first[multiword] + 1 : last[multiword] + 1] = False
    word_firsts = np.flatnonzero(begins_word)
    word_lasts = np.append(word_firsts[1:], len(tokens)) - 1
    words = _words(tokens, word_firsts, word_lasts)

    # Where each sentence's words and targets start, and where the last one's end.
    word_bounds = word_firsts.searchsorted(tokens.sentence_bounds)
    target_bounds = first.searchsorted(tokens.sentence_bounds)

    positions = word_firsts.searchsorted(first) - word_bounds[tokens.sentence[first]]
    targets: list[Target] = []
    for position, entry in zip(positions.tolist(), found.entry.tolist(), strict=True):
        lemma, _, pos = entries[entry].rpartition(" ")
        targets.append(Target(str(len(targets)), position, lemma, pos))
    sentences = []
    for document, (word_start, word_end), (target_start, target_end) in zip(
        tokens.owner[tokens.sentence_bounds[:-1]].tolist(),
        itertools.pairwise(word_bounds.tolist()),
        itertools.pairwise(target_bounds.tolist()),
        strict=True,
    ):
        own_words = tuple(words[word_start:word_end])
        own_targets = tuple(targets[target_start:target_end])
        no_tags = ("",) * len(own_words)
        sentences.append(Sentence(str(document), own_words, no_tags, own_targets))
    return sentences


def _words(tokens: Tokens, first: np.ndarray, last: np.ndarray) -> list[str]:
    """The runs of tokens as typed, for the models that read case, but without accents."""
    owners, starts, ends = tokens.owner[first], tokens.starts[first], tokens.ends[last]
    spans = zip(owners.tolist(), starts.tolist(), ends.tolist(), strict=True)
    words = [tokens.texts[owner][start:end] for owner, start, end in spans]
    is_ascii = np.fromiter(map(str.isascii, words), bool, len(words))
    for word in np.flatnonzero(is_ascii & (last > first)).tolist():
        words[word] = "_".join(words[word].split())
    for word in np.flatnonzero(~is_ascii).tolist():
        numbers = tokens.spelling[first[word] : last[word] + 1].tolist()
        words[word] = "_".join(tokens.spellings[number] for number in numbers)
    return words
