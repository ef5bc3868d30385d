"""The inputs of the front end's network.

Axes: L tokens, R readings, K readings that start at one token.
"""

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np

from wsd_tag.arrays import Arrays, unpack_lines
from wsd_tag.frontend.hyphens import Hyphens
from wsd_tag.frontend.lexicon import INFLECTIONS, POS, Lexicon, Readings
from wsd_tag.frontend.masks import masked
from wsd_tag.frontend.rules import Listing, listing_of
from wsd_tag.frontend.text import CAPITALISED, CAPITALS, CASES, DASH, HYPHEN, LOWER, Tokens
from wsd_tag.indexing import group_starts
from wsd_tag.vocabulary import UNKNOWN, Vocabulary

REACH = 4  # tokens on each side
_FORMS = len(POS) * len(INFLECTIONS)  # a reading's form is its part of speech with its inflection
_CLUES = _FORMS + len(POS) + 2  # for each token
_FACTS = _FORMS + 8  # for each reading
# The last axis of `counts`. Only a modern front end has the last two, which go by hints.
RIGHT, WRONG, HINTED_RIGHT, HINTED_WRONG = OUTCOMES = range(4)
_FAMILIAR = 300  # an entry that is wrong this often is also a function word or an auxiliary


class ReadingBatch(TypedDict):
    tokens: np.ndarray  # [L], ids in the vocabulary
    shapes: np.ndarray  # [L], ids among the frequent words and the endings
    clues: np.ndarray  # [L, clues]
    around: np.ndarray  # [L, 2 REACH + 1], tokens counted from 1; 0 is outside the sentence
    first: np.ndarray  # [R], a reading's first token
    last: np.ndarray  # [R]
    facts: np.ndarray  # [R, facts]
    familiar: np.ndarray  # [R]
    options: np.ndarray  # [L, K], readings counted from 1; 0 pads a token that has fewer


def ending(token: str) -> str:
    """What stands for a token that is too rare to have a learned vector."""
    return "-0" if token[0].isdigit() else "-" + token[-3:]


class Featurizer:
    """A modern front end, which has the array "entry_cases", sees case and split verbs.

    One with the array "states_of" also reads the states of the balanced model that this names.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.lexicon = Lexicon(arrays)
        self.vocabulary = Vocabulary(unpack_lines(arrays["vocabulary"]))
        self.shapes = Vocabulary(unpack_lines(arrays["shapes"]))  # frequent words, and endings
        self.is_modern = "entry_cases" in arrays
        self.reads_states = "states_of" in arrays
        no_cases = np.zeros((len(self.lexicon.words), len(CASES)), bool)
        self.cases = arrays.get("entry_cases", no_cases)  # how each entry's senses are written
        self._hyphens = Hyphens(self.lexicon)

    def listing(self, texts: Sequence[str]) -> Listing:
        tokens = Tokens.of([self._hyphens.joined(masked(text)) for text in texts])
        return listing_of(tokens, self.lexicon, split_verbs=self.is_modern)

    def __call__(
        self, listing: Listing, counts: np.ndarray, style: np.ndarray, states: np.ndarray | None
    ) -> Arrays:
        """The `ReadingBatch`.

        `counts` [entries, inflections, outcomes] is how each reading fared in training. `style` has
        a number for each text: 0 for SemCor's conventions, and 1 for a parser's. `states` is
        [L, width], from the model's transformer, if it has one.
        """
        tokens, readings, _ = listing
        token_ids, shape_ids = self._ids(tokens.spellings)
        record = counts[readings.word]
        facts, clues = self._facts_and_clues(readings, np.isin(tokens.gap, (HYPHEN, DASH)), record)
        if self.is_modern:
            case_clues = _case_clues(tokens)
            hinted_facts, hinted_clues = self._hinted_record(readings, record, len(tokens))
            own_style = style[tokens.owner[readings.first], None].astype(np.float32)
            clues = np.hstack([clues, case_clues, hinted_clues])
            facts = np.hstack(
                [facts, self._case_facts(listing, case_clues), hinted_facts, own_style]
            )
        if self.reads_states:
            assert states is not None
            clues = np.hstack([clues, states])
        batch = ReadingBatch(
            tokens=token_ids[tokens.spelling],
            shapes=shape_ids[tokens.spelling],
            clues=clues,
            around=_neighbours(tokens.sentence),
            first=readings.first.astype(np.int32),
            last=readings.last.astype(np.int32),
            facts=facts,
            familiar=record[:, :, WRONG].sum(axis=1) >= _FAMILIAR,
            options=_options(readings.first, len(tokens)),
        )
        return cast(Arrays, batch)

    def _ids(self, distinct_tokens: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each one's id in the vocabulary, and among the shapes."""
        spellings = list(distinct_tokens)
        shapes = list(spellings)
        is_rare = np.array(self.shapes.ids(spellings)) == UNKNOWN
        for number in np.flatnonzero(is_rare).tolist():
            spelling = spellings[number]
            if len(spelling) > 1 or spelling.isalnum():
                shapes[number] = ending(spelling)
            else:  # a sign that SemCor lacks, such as a slash or an emoji, is read as a comma
                spellings[number] = ","
                shapes[number] = ","
        token_ids = np.array(self.vocabulary.ids(spellings), np.int32)
        shape_ids = np.array(self.shapes.ids(shapes), np.int32)
        return token_ids, shape_ids

    def _facts_and_clues(
        self, readings: Readings, after_hyphen: np.ndarray, record: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Facts describe a reading. Clues tell a token's neighbours how it can be read.

        `record` [R, inflections, outcomes] has the counts of each reading's entry.
        """
        first, last, entry, inflection, is_split = readings
        pos = self.lexicon.pos[entry]
        form = pos * len(INFLECTIONS) + inflection
        is_multiword = last > first
        # The divisors keep these features near 1.
        own_record = np.log1p(record[np.arange(len(entry)), inflection], dtype=np.float32) / 4
        right, wrong = own_record[:, RIGHT], own_record[:, WRONG]
        right_in_any_inflection = np.log1p(record[:, :, RIGHT].sum(axis=1)) / 4
        ambiguity = np.log(self.lexicon.sense_counts[entry]) / 2

        facts = np.zeros((len(entry), _FACTS), np.float32)
        facts[np.arange(len(entry)), form] = 1
        measures = [right, wrong, right_in_any_inflection, ambiguity]
        was_ever_right = right > 0
        has_three_tokens = (last > first + 1) & ~is_split
        is_hyphenated = is_multiword & after_hyphen[last]
        marks = [was_ever_right, is_multiword, has_three_tokens, is_hyphenated]
        facts[:, _FORMS:] = np.stack([*measures, *marks], axis=1)

        clues = np.zeros((len(after_hyphen), _CLUES), np.float32)
        clues[first[~is_multiword], form[~is_multiword]] = 1  # the forms that it has on its own
        # For each part of speech, the best record of a reading that starts here.
        np.maximum.at(clues, (first, _FORMS + pos), 0.5 + right - wrong)
        clues[last[is_multiword], -2] = 1  # it may end a multiword entry
        clues[after_hyphen, -1] = 1
        return facts, clues

    def _hinted_record(
        self, readings: Readings, record: np.ndarray, token_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """How often hints bore each reading out and not; and each token's best record by those."""
        own_record = record[np.arange(len(record)), readings.inflection, HINTED_RIGHT:]
        facts = np.log1p(own_record, dtype=np.float32) / 4
        clues = np.zeros((token_count, len(POS)), np.float32)
        places = readings.first, self.lexicon.pos[readings.word]
        np.maximum.at(clues, places, 0.5 + facts[:, 0] - facts[:, 1])
        return facts, clues

    def _case_facts(self, listing: Listing, clues: np.ndarray) -> np.ndarray:
        """How the entry is written, how the tokens are, and what parts a verb from its particle."""
        tokens, readings, _ = listing
        first, last, entry, _, is_split = readings
        cases = self.cases[entry]
        is_written_so = tokens.is_cased[first] & cases[np.arange(len(entry)), tokens.case[first]]
        distance = np.where(is_split, last - first, 0) / 4
        marks = np.cumsum(tokens.is_one_of(",", ";", ":", "(", "--", "and", "to", "of", "that"))
        crosses_mark = is_split & (marks[last] > marks[first])
        typed = [clues[first, 0], clues[first, 1], clues[last, 0]]
        columns = [cases, *typed, is_written_so, is_split, distance, crosses_mark]
        return np.column_stack(columns).astype(np.float32)


def _case_clues(tokens: Tokens) -> np.ndarray:
    """A sentence in capitals has the same as one in small letters."""
    case = np.where(tokens.is_cased, tokens.case, LOWER)
    capitalised = tokens.sentence_sums(case != LOWER)
    small = tokens.sentence_sums(tokens.has_small_letter & (case == LOWER))
    share = capitalised / np.maximum(capitalised + small, 1)  # it is high in a title
    is_inner_capital = (case != LOWER) & ~tokens.starts_sentence
    columns = [case == CAPITALISED, case == CAPITALS, is_inner_capital, ~tokens.is_cased, share]
    return np.column_stack([*columns, tokens.gap == DASH]).astype(np.float32)


def _neighbours(sentences: np.ndarray) -> np.ndarray:
    """`ReadingBatch.around`."""
    positions = np.arange(len(sentences))[:, None] + np.arange(-REACH, REACH + 1)
    in_text = (positions >= 0) & (positions < len(sentences))
    in_sentence = in_text & (sentences.take(positions, mode="clip") == sentences[:, None])
    return np.where(in_sentence, positions + 1, 0).astype(np.int32)


def _options(first: np.ndarray, token_count: int) -> np.ndarray:
    """`ReadingBatch.options`, from each reading's `first` token."""
    readings = np.arange(len(first))
    columns = readings - group_starts(first)
    options = np.zeros((token_count, 1 + columns.max(initial=0)), np.int32)
    options[first, columns] = readings + 1
    return options
