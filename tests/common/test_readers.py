from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.corpora.compiled import load_corpus, save_corpus
from common.corpora.keys import read_keys, write_keys
from common.corpora.readers import read_corpus
from common.corpora.records import Sentence, Target
from common.errors import WsdError

ALL_WORDS = """<?xml version="1.0" encoding="UTF-8"?>
<corpus><text id="d0"><sentence id="d0.s0">
<wf lemma="it" pos="PRON">It</wf>
<instance id="d0.s0.t0" lemma="Take_Place" pos="VERB">took place</instance>
</sentence></text></corpus>
"""
KEYS = "d0.s0.t0 take_place%2:30:00::\n"
EXPECTED = Sentence(
    "d0",
    ("It", "took_place"),
    ("PRON", "VERB"),
    (Target("d0.s0.t0", 1, "take_place", "v", ("take_place%2:30:00::",)),),
)


def all_words(folder, xml=ALL_WORDS, keys=KEYS, encoding="utf-8"):
    (folder / "x.gold.key.txt").write_bytes(keys.encode(encoding))
    (folder / "x.data.xml").write_bytes(xml.encode(encoding))
    return folder / "x.data.xml"


def test_all_words(tmp_path):
    assert read_corpus(all_words(tmp_path)) == [EXPECTED]


def test_bom_crlf_blank_lines_and_capitals_change_nothing(tmp_path):
    keys = "\r\n d0.s0.t0\tTAKE_PLACE%2:30:00:: \r\n\r\n"
    path = all_words(tmp_path, ALL_WORDS.replace("\n", "\r\n"), keys, "utf-8-sig")
    assert read_corpus(path) == [EXPECTED]


def test_semcor(tmp_path):
    (tmp_path / "a.xml").write_text(
        """<contextfile><context filename="br-x"><p><s snum="1">
        <wf cmd="ignore" pos="DT">The</wf>
        <wf pos="NN" lemma="Year" lexsn="1:28:02::;1:28:01::">year</wf><punc>.</punc>
        </s></p></context></contextfile>"""
    )
    target = Target("br-x.s000.t000", 1, "year", "n", ("year%1:28:02::", "year%1:28:01::"))
    expected = Sentence("br-x", ("The", "year", "."), ("DT", "NN", ""), (target,))
    assert read_corpus(tmp_path) == [expected]


def test_lexical_sample_with_tagged_and_plain_text(tmp_path):
    (tmp_path / "a.pos").write_text(
        """<corpus><lexelt item="line-n"><instance id="a 1"><answer senseid="CORD"/><context>
        a long <compound><wf pos="JJ">thin</wf></compound> <head> <wf pos="NN">line</wf></head>
        <s snum="2"/> broke</context></instance></lexelt></corpus>"""
    )
    [sentence] = read_corpus(tmp_path / "a.pos")
    assert sentence.words == ("a", "long", "thin", "line", "broke")
    assert sentence.tags == ("", "", "JJ", "NN", "")
    assert sentence.targets == (Target("a_1", 3, "line", "n", ("CORD",)),)


BOMB = '<!DOCTYPE c [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><corpus>&b;</corpus>'


@pytest.mark.parametrize(
    ("xml", "keys", "cause"),
    [
        (ALL_WORDS[:-25], KEYS, r"x.data.xml: damaged.*line 5"),
        ("", KEYS, "x.data.xml: damaged"),
        (BOMB, KEYS, "x.data.xml: declares the XML entity a"),
        (ALL_WORDS, KEYS + "d9 a%1:01:00::\n", "key.txt: 1 ids are not in x.data.xml, such as d9"),
        (ALL_WORDS, "", "key.txt: holds no answers"),
        (ALL_WORDS, "d0.s0.t0\n", "key.txt, line 1: expected an id"),
        (ALL_WORDS.replace('"VERB"', '"X"'), KEYS, "has pos=X"),
        (ALL_WORDS.replace('lemma="Take_Place"', ""), KEYS, "has no lemma"),
    ],
)
def test_bad_files_are_named_with_their_fault(tmp_path, xml, keys, cause):
    with pytest.raises(WsdError, match=cause):
        read_corpus(all_words(tmp_path, xml, keys))


def test_empty_missing_and_repeated(tmp_path):
    (tmp_path / "empty.xml").write_text("<corpus/>")
    with pytest.raises(WsdError, match="holds no instances"):
        read_corpus(tmp_path / "empty.xml")
    with pytest.raises(WsdError, match="No such file"):
        read_corpus(tmp_path / "absent.xml")
    for name in "ab":
        (tmp_path / f"{name}.xml").write_text(ALL_WORDS)
    with pytest.raises(WsdError, match="occurs 2 times"):
        read_corpus(tmp_path)


WORD = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=6)


@given(st.lists(WORD, min_size=1, max_size=6), st.data())
def test_any_words_survive_xml_and_the_cache(tmp_path_factory, words, data):
    folder, at = tmp_path_factory.mktemp("c"), data.draw(st.integers(0, len(words) - 1))
    parts = [f"<head>{escape(w)}</head>" if i == at else escape(w) for i, w in enumerate(words)]
    instance = f'<instance id="1"><context>{" ".join(parts)}</context></instance>'
    (folder / "c.xml").write_text(
        f'<corpus><lexelt item="w.n">{instance}</lexelt></corpus>', "utf-8"
    )
    sentences = read_corpus(folder / "c.xml")
    assert (sentences[0].words, sentences[0].targets[0].position) == (tuple(words), at)
    save_corpus(sentences, folder / "c.json")
    assert load_corpus(folder / "c.json") == sentences


@given(
    st.dictionaries(WORD, st.lists(WORD, min_size=1, unique=True).map(tuple), min_size=1),
    st.sampled_from(["a.key", "a.key.gz"]),
)
def test_key_files_round_trip(tmp_path_factory, answers, name):
    path = tmp_path_factory.mktemp("k") / name
    write_keys(answers, path)
    assert read_keys(path) == answers
