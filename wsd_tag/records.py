"""The record type that every corpus is read into."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from wsd_tag.errors import WsdError

POS_NAMES = {"n": "Noun", "v": "Verb", "a": "Adj", "r": "Adv"}
_KEY_POS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
SPECIAL_TAGS = frozenset("UP")  # Senseval's labels for "no sense fits" and "a proper name"


class Target(NamedTuple):
    """One word to disambiguate."""

    id: str
    position: int  # in `Sentence.words`
    lemma: str  # lower case, with underscores for spaces
    pos: str  # a key of `POS_NAMES`, or "" where a lexical sample doesn't say
    senses: tuple[str, ...] = ()  # each is a right answer; empty if unlabelled


class GuessedTarget(Target):
    """Its file doesn't give its lemma or part of speech, so its senses may be another word's."""

    __slots__ = ()


class UnreadableLabels(tuple[str, ...]):
    """The empty `senses` of targets whose key file is at fault, which only some commands mind."""

    fault: str


class Sentence(NamedTuple):
    """A sentence, or the whole context of a lexical-sample instance."""

    document: str
    words: tuple[str, ...]  # as written; a multiword expression is one item
    tags: tuple[str, ...]  # the corpus's own part-of-speech tags, "" where it has none
    targets: tuple[Target, ...]


Answers = Mapping[str, Sequence[str]]  # instance id -> senses


class System(Protocol):
    """What every model and baseline offers."""

    def predict(self, sentences: Sequence[Sentence]) -> Answers:
        """Answers each target whose word is in the system's sense inventory."""


def targets_of(sentences: Iterable[Sentence]) -> list[Target]:
    return [target for sentence in sentences for target in sentence.targets]


def fully_labelled(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Leaves out documents in which only verbs have senses, such as SemCor's brownv."""
    documents = {
        sentence.document
        for sentence in sentences
        if any(target.pos != "v" for target in sentence.targets)
    }
    return [sentence for sentence in sentences if sentence.document in documents]


def gold_of(sentences: Iterable[Sentence]) -> Answers:
    gold = {}
    for target in targets_of(sentences):
        if isinstance(target.senses, UnreadableLabels):
            raise WsdError(target.senses.fault)
        if target.senses:
            gold[target.id] = target.senses
    return gold


def key_pos(sense: str) -> str:
    """The part of speech of a WordNet sense key, or "" for any other label."""
    _, percent, fields = sense.rpartition("%")
    if not percent or fields.count(":") != 4:
        return ""
    return _KEY_POS.get(fields[0], "")
