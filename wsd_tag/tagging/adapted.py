"""A model that has learnt from a few labelled spans. It changes no other word's answer."""

import bisect
import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wsd_tag.errors import WsdError
from wsd_tag.frontend.choice import Found
from wsd_tag.frontend.hints import NO_PARTICLE
from wsd_tag.frontend.inflections import bases_of
from wsd_tag.frontend.masks import masked
from wsd_tag.frontend.text import DASH, Tokens
from wsd_tag.records import key_pos
from wsd_tag.tagging.examples import Example
from wsd_tag.tagging.model import Analysis, Model
from wsd_tag.tagging.neighbours import Classifier, Context
from wsd_tag.tagging.parts import Part, batches_of
from wsd_tag.tagging.readers import ArrayReader
from wsd_tag.tagging.spans import Span, insisted
from wsd_tag.tagging.synsets import facts_of, key_in_synset, wordnet
from wsd_tag.tagging.words import Label, Word

_SYNSET_NAME = re.compile(r".+\.[nvasr]\.\d\d")
_STAND_INS = {"n": "thing", "v": "do", "a": "good", "r": "well"}  # for a word that WordNet lacks
type _Spelling = tuple[str, ...]  # tokens


class _Place(NamedTuple):
    """A run of a batch's tokens, which is about to be answered."""

    tokens: range
    lemma: str
    pos: str
    usual: Word | None  # the base model's word of that lemma, if it has one there
    is_in_other_word: bool = False


class _Lesson(NamedTuple):
    """What an example teaches."""

    lemma: str
    pos: str
    label: Label
    read_as: tuple[str, str] | None  # the entry that the base model takes it for
    is_missed: bool  # whether the base model's `tag` gives no word with this span
    spelling: _Spelling
    context: Context


class AdaptedModel(Model):
    """`reader` gives the context vectors. It is the `base` model, if that has them."""

    def __init__(self, base: Model, reader: Model, examples: Sequence[Example]) -> None:
        super().__init__(base.system, base.front_end_file)
        assert isinstance(reader.reader, ArrayReader)
        self.reader = base.reader
        self._base, self._vector_reader = base, reader.reader
        lexicon = self.front_end.lexicon
        self._stand_ins = {pos: lexicon.entry(lemma, pos) for pos, lemma in _STAND_INS.items()}
        by_lemma = collections.defaultdict(list)
        for lesson in self._lessons(examples):
            by_lemma[lesson.lemma].append(lesson)

        self._classifiers: dict[str, Classifier] = {}
        self._pos_of_label: dict[str, dict[str, str]] = {}  # by lemma
        self._lemma_of_entry: dict[tuple[str, str], str] = {}  # the words that are answered anew
        self._missed: dict[_Spelling, tuple[str, str]] = {}  # and those that must be looked for
        for lemma, lessons in by_lemma.items():
            self._learn(lemma, lessons)

    def words_of(self, analysis: Analysis, found: Found) -> list[list[Word]]:
        by_part = super().words_of(analysis, found)
        tokens = analysis.choice.tokens
        places = [*self._usual_places(analysis, by_part), *self._missed_places(analysis, by_part)]
        places = _apart(places)
        changes = collections.defaultdict(list)
        for place, context in zip(places, self._contexts(analysis, places), strict=True):
            if word := self._answer(analysis, place, context):
                changes[tokens.owner[place.tokens[0]]].append(word)
        return [_replaced(words, changes[owner]) for owner, words in enumerate(by_part)]

    def _lessons(self, examples: Sequence[Example]) -> Iterator[_Lesson]:
        remaining = enumerate(examples, 1)
        for batch in batches_of(Part(example.text) for example in examples):
            analysis = self.analysed(batch)
            own = [next(remaining) for _ in batch]
            yield from self._batch_lessons(analysis, own)

    def _batch_lessons(
        self, analysis: Analysis, numbered: Sequence[tuple[int, Example]]
    ) -> Iterator[_Lesson]:
        choice, tokens = analysis.choice, analysis.choice.tokens
        usual = choice.found()
        usual_runs = set(zip(usual.first.tolist(), usual.last.tolist(), strict=True))
        runs = []
        asked = usual.only(np.zeros(0, int))
        readings = []
        for owner, (number, example) in enumerate(numbered):
            run = tokens.touched(owner, example.start, example.end)
            if not run:
                raise WsdError(f"example {number}: its span lies inside markup, code or an address")
            runs.append(run)
            span = Span(example.start, example.end, example.lemma, example.pos)
            readings.append(insisted(choice, self.front_end.lexicon, run, span))
        if known := [found for found in readings if found]:
            asked = Found(*map(np.concatenate, zip(*known, strict=True)))
        by_part = self._base.words_of(analysis, asked.merged(usual))

        places, meanings = [], []
        for (number, example), run, words in zip(numbered, runs, by_part, strict=True):
            span_ends = tokens.starts[run[0]], tokens.ends[run[-1]]
            word = next((word for word in words if (word.start, word.end) == span_ends), None)
            lemma, pos, label = _meaning(example, number, _spelling(tokens, run), word)
            is_missed = word is None or (run[0], run[-1]) not in usual_runs
            # Its context is read just as it will be when the same text is tagged.
            places.append(_Place(run, lemma, word.pos if word and not is_missed else pos, word))
            read_as = (word.lemma, word.pos) if word else None
            meanings.append((lemma, pos, label, read_as, is_missed, _spelling(tokens, run)))
        for meaning, context in zip(meanings, self._contexts(analysis, places), strict=True):
            yield _Lesson(*meaning, context)

    def _learn(self, lemma: str, lessons: Sequence[_Lesson]) -> None:
        entries = {lesson.read_as for lesson in lessons if lesson.read_as}
        entries |= {(lemma, lesson.pos) for lesson in lessons}
        self._lemma_of_entry |= dict.fromkeys(entries, lemma)
        self._pos_of_label[lemma] = {lesson.label[0]: lesson.pos for lesson in lessons}
        for lesson in lessons:
            if lesson.is_missed:
                for spelling in (lesson.spelling, tuple(lemma.split("_"))):
                    self._missed[spelling] = lemma, lesson.pos

        labels = [lesson.label for lesson in lessons]
        own_labels = {key for key, definition in labels if definition is not None}
        replaces_wordnet = len(own_labels) > 1 and len(own_labels) == len(dict(labels))
        anchors = [] if replaces_wordnet else self._anchors(sorted(entries))
        contexts = [lesson.context for lesson in lessons]
        self._classifiers[lemma] = Classifier(contexts, labels, anchors)

    def _anchors(self, entries: Iterable[tuple[str, str]]) -> list[Context]:
        """Contexts in which the entries keep their usual answers, made of WordNet's glosses."""
        examples = []
        for lemma, pos in entries:
            written = lemma.replace("_", " ")
            for sense in wordnet().senses(lemma, pos):
                synset = wordnet().synset(wordnet().synset_number(sense))
                for text in (f"{written}: {synset.definition}", *synset.examples):
                    if match := re.search(rf"\b{re.escape(written)}\w*", masked(text), re.I):
                        examples.append(Example(text, *match.span(), "usual", lemma, pos))
        return [lesson.context for lesson in self._lessons(examples)]

    def _usual_places(self, analysis: Analysis, by_part: list[list[Word]]) -> Iterator[_Place]:
        for owner, (part, words) in enumerate(zip(analysis.parts, by_part, strict=True)):
            for word in words:
                if lemma := self._lemma_of_entry.get((word.lemma, word.pos)):
                    start, end = word.start - part.origin, word.end - part.origin
                    run = analysis.choice.tokens.touched(owner, start, end)
                    yield _Place(run, lemma, word.pos, word)

    def _missed_places(self, analysis: Analysis, by_part: list[list[Word]]) -> Iterator[_Place]:
        """Where a missed word is spelled, perhaps inflected."""
        if not self._missed:
            return
        tokens = analysis.choice.tokens
        forms = [{own, *(base for base, _ in bases_of(own, ()))} for own in tokens.spellings]
        first_tokens = {spelling[0] for spelling in self._missed}
        may_start = np.array([not first_tokens.isdisjoint(own) for own in forms], bool)
        for first in np.flatnonzero(may_start[tokens.spelling]).tolist():
            for spelling, (lemma, pos) in self._missed.items():
                run = range(first, min(first + len(spelling), len(tokens)))
                pairs = zip(spelling, tokens.spelling[run].tolist(), strict=False)
                is_spelled = len(run) == len(spelling) and all(a in forms[b] for a, b in pairs)
                if is_spelled and (tokens.gap[run[1:]] < DASH).all():
                    origin = analysis.parts[tokens.owner[first]].origin
                    start, end = origin + tokens.starts[first], origin + tokens.ends[run[-1]]
                    is_inside = _lies_in_word(by_part[tokens.owner[first]], start, end)
                    yield _Place(run, lemma, pos, None, is_inside)

    def _contexts(self, analysis: Analysis, places: Sequence[_Place]) -> list[Context]:
        if not places:
            return []
        tokens = analysis.choice.tokens
        reader = self._vector_reader
        encoded = analysis.encoded if reader is self.reader else reader.encoded(tokens)
        columns = [
            (place.tokens[0], place.tokens[-1], NO_PARTICLE, self._stand_ins[place.pos], 1)
            for place in places
        ]
        vectors = reader.contexts(tokens, encoded, Found(*np.array(columns).T))
        usual_senses = [place.usual.alternatives if place.usual else [] for place in places]
        return list(map(Context, vectors, usual_senses, strict=True))

    def _answer(self, analysis: Analysis, place: _Place, context: Context) -> Word | None:
        """None where the examples say to leave the text as the base model has it."""
        classifier = self._classifiers[place.lemma]
        if place.is_in_other_word and not len(classifier.examples_like(context)):
            return None
        probabilities = classifier.probabilities(context)
        best = max(probabilities, key=probabilities.__getitem__)
        if best is None:
            return None
        labels = tuple(label for label in probabilities if label is not None)
        total = sum(probabilities[label] for label in labels)
        shares = tuple(probabilities[label] / total for label in labels)

        tokens, usual = analysis.choice.tokens, place.usual
        text, origin, _ = analysis.parts[tokens.owner[place.tokens[0]]]
        start, end = int(tokens.starts[place.tokens[0]]), int(tokens.ends[place.tokens[-1]])
        span = text[start:end], origin + start, origin + end
        pos_of_label = self._pos_of_label[place.lemma]
        entry = place.lemma, pos_of_label.get(best[0], place.pos)
        if usual and best[0] not in pos_of_label:
            entry = usual.lemma, usual.pos
        certainty = usual.confidence / usual.probability if usual else total
        probability = probabilities[best] / total
        particle = usual.particle if usual else None
        fields = (*span, *entry, certainty * probability, particle, labels, shares)
        return Word(best[0], probability, best[1], *fields)


def _spelling(tokens: Tokens, run: range) -> _Spelling:
    return tuple(tokens.spellings[number] for number in tokens.spelling[run].tolist())


def _meaning(
    example: Example, number: int, spelling: _Spelling, word: Word | None
) -> tuple[str, str, Label]:
    """The example's lemma, part of speech and label. `word` is what the base model makes of it."""
    lemma = example.lemma or (word.lemma if word else "_".join(spelling))
    key: str | None = example.sense
    if _SYNSET_NAME.fullmatch(example.sense):
        bases = [base for base, _ in bases_of("_".join(spelling), ())]
        key = key_in_synset(example.sense, [lemma, "_".join(spelling), *bases])
    elif not key_pos(example.sense):
        pos = example.pos or (word.pos if word else "n")
        return lemma, pos, (example.sense, example.definition or example.sense)
    if not (key and facts_of(key)):
        raise WsdError(
            f"example {number}: {example.sense} is not a sense of {lemma} in WordNet 3.0"
        )
    return key.rpartition("%")[0], key_pos(key), (key, None)


def _lies_in_word(words: list[Word], start: int, end: int) -> bool:
    """Whether one of the words has these offsets or reaches beyond them."""
    after = bisect.bisect(words, start, key=lambda word: word.start)
    return after > 0 and words[after - 1].end >= end


def _apart(places: list[_Place]) -> list[_Place]:
    """In order. Of those that overlap, the first stays, or the longest."""
    kept: list[_Place] = []
    for place in sorted(places, key=lambda own: (own.tokens.start, -len(own.tokens))):
        if not kept or place.tokens.start >= kept[-1].tokens.stop:
            kept.append(place)
    return kept


def _replaced(words: list[Word], changes: list[Word]) -> list[Word]:
    """The `changes`, and the `words` that overlap none of them. Both are in order."""
    if not changes:
        return words
    starts, ends = [word.start for word in changes], [word.end for word in changes]
    kept = [w for w in words if bisect.bisect_left(starts, w.end) == bisect.bisect(ends, w.start)]
    return sorted([*kept, *changes], key=lambda word: word.start)
