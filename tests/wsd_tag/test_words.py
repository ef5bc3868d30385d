"""Which words the shipped tagger finds in modern text."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.corpora.task import HELD_OUT, TaskSettings, load_task
from wsd_tag.frontend.analysis import shipped
from wsd_tag.frontend.features import RIGHT
from wsd_tag.frontend.hyphens import Hyphens
from wsd_tag.frontend.masks import masked
from wsd_tag.records import targets_of

RULES = ("address", "code", "wrapped", "prefix", "stops", "negation")
# A kind, a text, a span of it, and the start of its sense key, or - for no sense.
CASES = [
    [field.replace("\\n", "\n") for field in line.split("\t")]
    for line in Path(__file__).with_name("words.tsv").read_text("utf-8").splitlines()
]


def holds(tagger, text, span, key):
    start = text.index(span)
    words = [
        word for word in tagger.tag(text) if word.start < start + len(span) and start < word.end
    ]
    if key == "-":
        return not words
    return [(word.text, word.sense_key[: len(key)]) for word in words] == [(span, key)]


@pytest.mark.parametrize("case", [case[1:] for case in CASES if case[0] in RULES], ids=str)
def test_what_rules_settle_always_holds(tagger, case):
    assert holds(tagger, *case)


def test_most_of_the_rest_holds(tagger):
    assert np.mean([holds(tagger, *case[1:]) for case in CASES]) >= 0.7


@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("Visit www.bank.org/loans?rate=low&term=long, then call.", "visit then call"),
        ("Write to <mark_price+tag@mail.bank.com>.", "write"),
        (r"We need C:\Users\mark\plan.docx, ~/home/plan, /etc/hosts and ../build.", "need"),
        ("See README.md, main.c, table.get(key), java.util.List and std::vector.", "see"),
        ("Use the --dry-run flag with $HOME, #monday and max_pool_size.", "use flag"),
        ("```python\nfor line in file:\n    print(line)\n```\nThe dog barked.", "dog bark"),
        ("if (count > limit) {\n  return table;\n}\nThe plan worked.", "plan work"),
        (
            "Read [the manual](https://a.b/page) and the **long** _red_ book.",
            "read manual long red book",
        ),
        (
            'The <a href="/home" title="big dog">caf&eacute;</a> didn&#39;t&nbsp;open.',
            "cafe not open",
        ),
        ("<style>body {color: red}</style><li>hot</li><li>dog</li>", "hot dog"),
        ("* ice\n* cream\n\nhot - dog", "ice cream hot dog"),
        (
            "The gov-\r\n  ernment re-\nnewed a well-\nknown plan.",
            "government renew well-known plan",
        ),
        ("They re-signed the anti-smoking pre-war e-mail.", "prewar e-mail"),
        ("We read T. S. Eliot in St. Louis.", "read t._s._eliot st._louis"),
        ("They won. 22 ran.", "win 22 run"),
        ("I can't, won't and shan’t.", "not not not"),
        ("The meeting took_place.", "meeting take_place"),
        ("Bring cats and/or dogs.", "bring cat dog"),
    ],
)
def test_other_texts_of_those_kinds(tagger, text, lemmas):
    assert [word.lemma for word in tagger.tag(text)] == lemmas.split()


MARKS = [*"<>/\\`@.-_=&;#\n\r\xad{}() ", "non", "re", "bank", "<b>", "&amp;", "&#0;", "é", "a.com"]


@given(st.lists(st.sampled_from(MARKS), max_size=30).map("".join))
def test_rules_keep_every_offset(tagger, text):
    assert len(Hyphens(shipped().lexicon).joined(masked(text))) == len(text)
    assert all(word.text == text[word.start : word.end] != "" for word in tagger.tag(text))


def test_a_split_verb_has_its_particles_offsets(tagger):
    text = "They called the wedding off."
    verb, noun = tagger.tag(text)
    assert (verb.text, verb.lemma, text[slice(*verb.particle)]) == ("called", "call_off", "off")
    assert noun.particle is None
    assert tagger.tag_tokens(text.split())[0].particle == (4, 5)
    assert tagger.word_at(text, text.index("off")) == verb


def test_case_weighs_senses_only_where_it_tells(tagger):
    def porcelain(text):
        word = tagger.tag_span(text, len(text) - 6, len(text) - 1, "n")
        assert sum(sense.probability for sense in word.alternatives) == pytest.approx(1)
        return sum(own.probability for own in word.alternatives if "%1:06" in own.sense_key)

    small, mute, capital = map(porcelain, ["We like china.", "we like china.", "We like China."])
    assert small > mute > 3 * capital
    assert porcelain("WE LIKE CHINA.") == mute


def test_confidence_allows_for_doubt_about_the_word(tagger):
    sure, doubtful = tagger.tag("She saw an aardvark.")[-1], tagger.tag_span("I can go.", 2, 5)
    assert sure.confidence > 0.9
    assert 0 < doubtful.confidence < 0.2 * doubtful.probability


def test_the_shipped_front_end_never_saw_the_held_out_documents(real_data):
    real_data("wordnet", "semcor")
    task = load_task(TaskSettings(test=("none",), dev=("none",)))
    trained, held_out = (
        {t[2:4] for t in targets_of(own)} for own in (task.train, task.dev[HELD_OUT])
    )
    entries = [task.inventory.word_number(*entry) for entry in held_out - trained]
    assert len(entries) > 100
    assert not shipped().arrays["counts"][entries, :, RIGHT].any()
