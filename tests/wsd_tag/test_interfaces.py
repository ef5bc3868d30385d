"""Spans, clicks, WordNet's fields, notebooks, processes and pywsd's stand-ins."""

import html.parser
import itertools
import pickle

import pytest

import wsd_tag
from common.resources import load
from wsd_tag import Sense, Span, WsdError
from wsd_tag.tagging.synsets import nltk_wordnet

TEXT = "The meeting took place by the river bank. They called the wedding off, so mice can play."


def span_of(word, *more):
    return TEXT.index(word), TEXT.index(word) + len(word), *more


def test_spans_in_any_order_get_what_each_would_alone(tagger):
    names = ["place", "bank", "took place", "took", "can", "The", " river ", "bank"]
    spans = [span_of(name) for name in names]
    words = tagger.tag_spans(TEXT, iter(spans))
    lemmas = ["place", "bank", "take_place", "take", "can", None, "river", "bank"]
    assert [word and word.lemma for word in words] == lemmas
    for word, span in zip(words, spans, strict=True):
        alone = tagger.tag_span(TEXT, *span)
        assert (word and word.sense_key) == (alone and alone.sense_key)
    assert words[1] in tagger.tag(TEXT)
    assert tagger.tag_spans(TEXT, []) == []


def test_a_span_may_bring_its_lemma_and_part_of_speech(tagger):
    spans = [
        span_of("called", "call"),
        span_of("meeting", None, "v"),
        Span(*span_of("They"), lemma="Wedding Party"),
        span_of("mice", "mouse", "a"),
        span_of("mice", "zorble"),
    ]
    entries = [word and (word.text, word.lemma, word.pos) for word in tagger.tag_spans(TEXT, spans)]
    expected = [("called", "call", "v"), ("meeting", "meet", "v"), ("They", "wedding_party", "n")]
    assert entries == [*expected, None, None]
    with pytest.raises(WsdError, match="not a span"):
        tagger.tag_spans(TEXT, [(5, 999)])


def test_a_click_agrees_with_tag_and_reads_one_part(tagger, monkeypatch):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 100)
    text = f"{TEXT}\n\n" * 3
    expected = {}
    for word in tagger.tag(text):
        expected |= dict.fromkeys(
            [*range(word.start, word.end), *range(*word.particle or [0])], word
        )
    analysed, calls = tagger._model.analysed, []
    monkeypatch.setattr(tagger._model, "analysed", lambda own: calls.append(own) or analysed(own))
    for offset in range(len(text) + 1):
        assert tagger.word_at(text, offset) == expected.get(offset)
    assert [len(part.text) for [part] in calls] == [len(TEXT) + 2] * 3
    assert tagger.word_at("", 0) is None
    with pytest.raises(WsdError, match="not an offset"):
        tagger.word_at(text, -1)


def test_wordnets_fields_agree_with_nltk(real_data):
    real_data("wordnet")
    for key in load.inventory("wordnet").value.keys[::211]:
        sense = Sense(key, 1, None)
        synset, lemma = sense.synset, key.rpartition("%")[0]
        others = [name.replace("_", " ") for name in synset.lemma_names() if name.lower() != lemma]
        above = synset.hypernyms() + synset.instance_hypernyms()
        assert (sense.synonyms, sense.supersense) == (others, synset.lexname())
        assert sorted(sense.hypernyms) == sorted(own.name() for own in above)
        assert set(sense.examples) <= set(synset.examples())


@pytest.mark.parametrize(
    ("key", "ili"),  # from the Collaborative Interlingual Index, with each run's first and last
    [
        *[("able%3:00:00::", "i1"), ("unsaponified%3:44:00::", "i18156")],
        *[("a_cappella%4:02:00::", "i18157"), ("wrongfully%4:02:00::", "i21777")],
        *[("breathe%2:29:00::", "i21778"), ("deflagrate%2:43:00::", "i35544")],
        *[("entity%1:03:00::", "i35545"), ("9/11%1:28:00::", "i117659")],
        ("dog%1:05:00::", "i46360"),
    ],
)
def test_interlingual_ids(key, ili):
    assert Sense(key, 1, None).ili == ili


def test_an_own_label_has_none_of_wordnets_fields():
    fields = Sense("mine", 1, "my own").to_dict()
    assert [name for name, value in fields.items() if value] == [
        "sense_key",
        "probability",
        "definition",
    ]


class Shown(html.parser.HTMLParser):
    """The tags of a page, and its text outside the annotations."""

    def __init__(self, page):
        super().__init__()
        self.open, self.tags, self.text = [], set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.open.append(tag)
        self.tags.add(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data if self.open[-1:] in (["div"], ["ruby"]) else ""


def test_words_show_in_a_notebook_and_make_a_table(tagger):
    text = 'The <script>alert("dog")</script> bank & <b onclick=x>river &amp; $5'
    words = tagger.tag(text)
    shown = Shown(words._repr_html_())
    assert (shown.text, shown.tags) == (text, {"style", "div", "ruby", "rt", "span", "b"})
    assert words[0].definition in html.unescape(words._repr_html_())
    assert pickle.loads(pickle.dumps(words)).text == text

    table = words.to_pandas()
    assert table["sense_key"].tolist() == [word.sense_key for word in words]
    assert list(tagger.tag("").to_pandas()) == list(table)


def test_jobs_keep_the_order_and_read_only_a_little_ahead(tagger, monkeypatch):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 200)
    texts = [TEXT[start:] for start in range(20)] + ["", f"{TEXT} " * 5]
    adapted = tagger.adapted([(TEXT, *span_of("bank"), "shore")])
    counter = itertools.count()
    endless = (text for text, _ in zip(itertools.cycle(texts), counter, strict=False))
    tagged = adapted.tag_many(endless, jobs=2)
    for text, words in zip(texts, tagged, strict=False):
        expected = [(word.start, word.sense_key) for word in adapted.tag(text)]
        assert ([(word.start, word.sense_key) for word in words], words.text) == (expected, text)
    tagged.close()
    assert next(counter) < 2 * len(texts)
    with pytest.raises(WsdError, match="at least 1"):
        next(tagger.tag_many(texts, jobs=0))


def test_dasks_workers_each_load_the_model_once(tagger):
    import dask.bag
    from dask.distributed import Client, LocalCluster

    def tagged(texts):
        import os

        return [(os.getpid(), id(tagger.system), words) for words in tagger.tag_many(texts)]

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        results = dask.bag.from_sequence([TEXT] * 8, npartitions=8).map_partitions(tagged).compute()
    assert [words for *_, words in results] == [tagger.tag(TEXT)] * 8
    assert len({(process, model) for process, model, _ in results}) <= 2


@pytest.mark.parametrize("name", ["simple_lesk", "adapted_lesk", "cosine_lesk"])
def test_stand_ins_return_what_pywsd_does(real_data, name):
    real_data("wordnet")
    function, wordnet = getattr(wsd_tag, name), nltk_wordnet()
    text = "I went to the bank to deposit my money"
    firm = wordnet.synset("depository_financial_institution.n.01")
    assert (
        function(text, "bank") == function(text, "bank", "n") == function(text, "bank", "r") == firm
    )
    assert function(text, "zorble") is function(text, "zorble", nbest=True) is None

    scored = function(text, "bank", "n", nbest=True, keepscore=True)
    assert scored[0] == function(text, "bank", "n", keepscore=True) == (scored[0][0], firm)
    assert sum(score for score, _ in scored) == pytest.approx(1)
    assert [score for score, _ in scored] == sorted((score for score, _ in scored), reverse=True)
    ranked = function(text, "bank", nbest=True)
    synsets = [synset for _, synset in ranked] if name == "cosine_lesk" else ranked
    assert sorted(synsets) == sorted(wordnet.synsets("bank"))
