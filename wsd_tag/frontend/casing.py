"""What letter case says: WordNet writes some senses with capitals, as China beside china."""

import numpy as np

from wsd_tag.frontend.text import CAPITALISED, CAPITALS, CASES, LOWER, Tokens
from wsd_tag.inventory import Inventory, without_marker

MUTE = len(CASES)  # in place of the case of a word that would be written so in any sense


def case_of(word: str) -> int:
    """As `Tokens.case`, for a lemma.

    >>> [case_of(word) for word in ("china", "China", "AIDS")] == [LOWER, CAPITALISED, CAPITALS]
    True
    """
    capitals = sum(map(str.isupper, word))
    if capitals > max(1, sum(map(str.islower, word))):
        return CAPITALS
    return CAPITALISED if capitals else LOWER


def sense_cases(inventory: Inventory, entry: int) -> np.ndarray:
    """[the entry's senses, cases]: how each one's synset writes the lemma. It may have two ways."""
    lemma, pos = inventory.word(entry)
    senses = inventory.senses(lemma, pos)
    cases = np.zeros((len(senses), len(CASES)), bool)
    for rank, sense in enumerate(senses):
        synonyms = map(without_marker, inventory.synset(inventory.synset_number(sense)).lemmas)
        own = [case_of(synonym) for synonym in synonyms if synonym.lower() == lemma]
        cases[rank, own or LOWER] = True
    return cases


def entry_cases(inventory: Inventory) -> np.ndarray:
    """[entries, cases]: whether any of an entry's senses is written so."""
    entries = range(inventory.entry_count)
    return np.array([sense_cases(inventory, entry).any(axis=0) for entry in entries])


def telling_cases(tokens: Tokens) -> np.ndarray:
    """Each token's case, or `MUTE`: any word may start a sentence, or a quotation, capitalised."""
    opens_clause = tokens.is_one_of('"', "'", "(", "[", ":", "*", ">")
    is_opening = tokens.starts_sentence | np.append(False, opens_clause)[:-1]
    is_mute = ~tokens.is_cased | (is_opening & (tokens.case == CAPITALISED))
    return np.where(is_mute, MUTE, tokens.case)
