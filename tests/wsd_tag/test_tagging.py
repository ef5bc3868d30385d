import itertools
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from common.resources import load
from wsd_tag.errors import WsdError
from wsd_tag.frontend import analysis as frontend
from wsd_tag.instances import Ranking, encode
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.tagging import parts
from wsd_tag.tagging.synsets import nltk_wordnet
from wsd_tag.tagging.tagger import Tagger
from wsd_tag.tagging.words import Sense
from wsd_tag.tokens import locate, tokenize
from wsd_tag.vocabulary import Vocabulary

STORY = (
    "He fished from the river bank, then took his cheque to the bank. Mr. Li's well-known café "
    "doesn't open on Sundays, so the meeting took place at noon.\n\nThree geese flew past"
)


class ByPosition:
    """Ranks senses by where the word stands, so that an answer shows which context it had."""

    def __init__(self, inventory):
        self.inventory = inventory

    def rank(self, sentences):
        instances = encode(sentences, Vocabulary(()), self.inventory)
        table = instances.first_senses(0.25)
        ranks = (instances.first - instances.start) % instances.sense_count
        table[np.arange(len(table)), ranks] += 0.75
        return Ranking(instances, table)


@pytest.fixture(scope="module")
def plain():
    entries = frontend.shipped().lexicon.words
    words = {(e[:-2], e[-1]): [(f"{e} {i}", 0) for i in range(3)] for e in entries}
    return Tagger(ByPosition(Inventory.build("test", words, [Synset()])))


def senses(words):
    return [word.sense_key for word in words]


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("We zorbled the files.", {"files": "file n"}, "zorbled We the"),
        ("Fire gutted the barn.", {"gutted": "gut v"}, ""),
        ("She possesses land.", {"possesses": "possess v"}, ""),
        ("Three geese flew past.", {"geese": "goose n", "flew": "fly v"}, ""),
        ("Tell us, lest we forget.", {"forget": "forget v"}, "us lest"),
        ("Two tracked vehicles passed.", {"tracked vehicles": "tracked_vehicle n"}, ""),
        ("The meeting took place at noon.", {"took place": "take_place v"}, "at"),
        ("It has been sold, and will be moved.", {"sold": "sell v"}, "has been will be It"),
        ("She has been paying the river/lake tax.", {"river": "river n"}, "has been"),
        (" \t“Cafe\u0301s”\r\nare ﬁne.", {"Cafe\u0301s": "cafe n", "ﬁne": "fine a"}, ""),
    ],
)
def test_lemmas_and_parts_of_speech(plain, text, wanted, unwanted):
    found = {word.text: f"{word.lemma} {word.pos}" for word in plain.tag(text)}
    assert wanted.items() <= found.items()
    assert not found.keys() & unwanted.split()


def test_nothing_to_tag(plain):
    assert list(plain.tag_many(["", "   ", "?!"])) == [[], [], []]


PIECES = st.one_of(st.text(max_size=3), st.sampled_from([*STORY.split(), " ", "\n", "ß", "\u0301"]))


@given(st.lists(PIECES).map("".join))
@example("\ud800 İstanbul ½ bank\u00ad\u200ding…\x00")
def test_any_string_gets_exact_spans_that_never_overlap(plain, text):
    words = plain.tag(text)
    assert all(text[w.start : w.end] == w.text and locate(w.text).tokens for w in words)
    assert all(a.end <= b.start for a, b in itertools.pairwise(words))


@given(st.lists(st.one_of(st.text("ab'`-.&n t1,\n", max_size=4), st.just("-LRB-"))).map("".join))
def test_raw_text_is_tokenised_as_the_corpora_are(text):
    assert locate(text).tokens == tokenize(text)


def test_typography_changes_no_sense(plain):
    wrapped = "\r\n\r\n".join("\r\n".join(textwrap.wrap(p, 11)) for p in STORY.split("\n\n"))
    assert senses(plain.tag(STORY.upper())) == senses(plain.tag(STORY.lower()))
    variants = [STORY.replace("'", "’"), STORY.replace("é", "e"), wrapped]
    with ThreadPoolExecutor(4) as pool:
        assert [*map(senses, pool.map(plain.tag, variants))] == [senses(plain.tag(STORY))] * 3
    first, second = (word for word in plain.tag(STORY) if word.text == "bank")
    assert (first.start, second.start) == (25, 59)


def test_a_long_text_is_cut_between_sentences_and_batches_are_lazy(plain, monkeypatch):
    text = f"{STORY}. " * 9
    whole = plain.tag(text)
    monkeypatch.setattr(parts, "LONGEST", 400)
    assert plain.tag(text) == whole
    blocks = (text[i : i + 7] for i in range(0, len(text), 7))
    assert [word for part in plain.tag_stream(blocks) for word in part] == whole
    assert len(plain.tag("dogs " * 500)) == 500
    for endless in ("", STORY):
        assert next(plain.tag_many(itertools.repeat(endless))) == plain.tag(endless)


def test_own_tokens_and_single_spans(plain):
    words = plain.tag_tokens(["The", "river/lake", "meeting", "took", "place", "."])
    assert [(w.lemma, w.start, w.end) for w in words][1:] == [
        ("meeting", 2, 3),
        ("take_place", 3, 5),
    ]
    text = "A creative meeting took place."
    assert plain.tag_span(text, 2, 10, "n") is None
    assert plain.tag_span(text, 2, 10).lemma == "creative"
    assert plain.tag_span(text, 11, 18, "v").lemma == "meet"
    assert plain.tag_span(text, 24, 29).lemma == "place"
    assert plain.tag_span(text, 1, 1) is None
    with pytest.raises(WsdError, match="not a part of speech"):
        plain.tag_span(text, 2, 10, "x")


def test_senses_agree_with_nltk(real_data):
    real_data("wordnet")
    inventory = load.inventory("wordnet").value
    word = Tagger(ByPosition(inventory)).tag_span("an amazing view", 3, 10, "a")
    assert [s.sense_key[7:9] for s in word.alternatives] == ["%5", "%5"]
    assert word.alternatives[0].sense_key == word.sense_key
    for number in range(0, len(inventory.keys), 97):
        sense = Sense(inventory.keys[number], 1, None)
        theirs = nltk_wordnet().synset(sense.synset_name)
        assert (theirs, theirs.offset()) == (sense.synset, sense.offset)
        assert theirs.name() == sense.synset_name
        assert sense.sense_key.partition("%")[0] in map(str.lower, theirs.lemma_names())


@pytest.mark.parametrize("kind", [iter, tuple, np.array, dict.fromkeys])
def test_any_iterable_serves_for_a_list(plain, kind):
    tokens = ["Geese", "took", "the", "bait", "."]
    assert [word.start for word in plain.tag_tokens(kind(tokens))] == [0, 1, 3]
    assert [*plain.tag_many(kind(tokens))] == [*map(plain.tag, tokens)]
    assert [*plain.tag_stream(kind(["Ge", "ese"]))] == [plain.tag("Geese")]
    assert plain.tag_tokens(kind([])) == []


def test_bytes_are_no_text(plain):
    for call in (plain.tag, lambda text: plain.tag_span(text, 0, 1)):
        with pytest.raises(TypeError, match="must be a str, not bytes"):
            call(b"bank")


def test_a_word_is_the_callers_own(plain):
    plain.tag_span("A bank", 2, 6).start = 99
    assert plain.tag_span("A bank", 2, 6).start == 2


def test_a_span_may_cross_a_cut(plain, monkeypatch):
    text = "The big meeting took place at noon"
    monkeypatch.setattr(parts, "LONGEST", 22)
    assert [part.text for part in parts.parts_of([text])] == [text[:21], text[21:]]
    assert plain.tag_span(text, 16, 26).lemma == "take_place"
    assert plain.tag_span(text, 20, 27).text == "place"
