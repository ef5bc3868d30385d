from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.formats import markup
from common.formats.compiled import load_corpus, save_corpus
from common.formats.labels import named_by_labels, require_labels, resolve_labels
from common.formats.readers import read_corpus
from common.resources import load
from wsd_tag.errors import WsdError
from wsd_tag.records import Sentence, Target, gold_of, targets_of

CORPORA = Path(__file__).with_name("corpora")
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


def words_of(sentences):
    return [(target.lemma, target.pos) for target in targets_of(sentences)]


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


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (ALL_WORDS[:-25], r"x.data.xml: damaged.*line 5"),
        (ALL_WORDS.removesuffix("</corpus>\n"), "damaged.*cut off"),
        ("", "x.data.xml: damaged"),
        (ALL_WORDS.replace('"VERB"', '"NUM"'), "has pos=NUM"),
        (ALL_WORDS.replace('lemma="Take_Place"', ""), "has no lemma"),
        (ALL_WORDS.replace("</text>", '</text><head id="t9">ran</head>'), "'t9' is in no <text>"),
        (ALL_WORDS + ALL_WORDS.replace("UTF-8", "ISO-8859-1"), "joins files of two encodings"),
    ],
)
def test_bad_files_are_named_with_their_fault(tmp_path, xml, cause):
    with pytest.raises(WsdError, match=cause):
        read_corpus(all_words(tmp_path, xml))


TWO_INSTANCES = ALL_WORDS.replace(
    "</sentence>", '<instance id="d0.s0.t1" lemma="here" pos="ADV">here</instance></sentence>'
)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (KEYS, "d0.s0.t1 has no label; 1 of 2"),
        (KEYS + "d9 a%1:01:00::\n", "key.txt: 1 ids are not in x.data.xml, such as d9"),
        ("", "key.txt: holds no answers"),
        ("d0.s0.t0\n", "key.txt, line 1: expected an id"),
    ],
)
def test_a_faulty_key_file_stops_only_those_who_need_labels(tmp_path, keys, cause):
    sentences = read_corpus(all_words(tmp_path, TWO_INSTANCES, keys))
    assert words_of(sentences) == [("take_place", "v"), ("here", "r")]
    with pytest.raises(WsdError, match=cause):
        require_labels(sentences, "x")


def test_a_three_column_key_beside_the_corpus(tmp_path):
    assert read_corpus(all_words(tmp_path, keys=f"d0 {KEYS.strip()} !! sure")) == [EXPECTED]


def test_ids_that_repeat_between_items_get_their_item(tmp_path):
    lexelts = "".join(
        f'<lexelt item="{word}-n"><instance id="1"><context><head>{word}</head></context>'
        "</instance></lexelt>"
        for word in ("bank", "line")
    )
    sentences = read_corpus(all_words(tmp_path, lexelts, "line 1 cord\nbank 1 shore\n"))
    assert gold_of(sentences) == {"bank.n.1": ("shore",), "line.n.1": ("cord",)}
    assert [sentence.document for sentence in sentences] == ["bank.n.1", "line.n.1"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("bare-text", "She paid her wages into the bank and asked about a loan .", "bank.n bank.n"),
        ("entities", "The bank lent us £900 — at a steep rate of interest .", "bank.n"),
        ("heads", "The farmer sold his tractor .", "farmer.n sell.v tractor.n"),
        ("particle", "She turned_down the job offer .", "turn_down.v"),
        ("penn-tags", "The farmers sold wheat", "farmer.n sell.v wheat.n"),
        ("two-roots", "The tree fell", "tree.n price.n"),
    ],
)
def test_the_forms_that_the_tasks_were_published_in(name, text, words):
    sentences = read_corpus(CORPORA / f"{name}.xml")
    assert " ".join(sentences[0].words) == text
    assert [".".join(word) for word in words_of(sentences)] == words.split()


@pytest.mark.parametrize("padding", range(-60, 0, 12))
def test_joined_files_with_their_own_prologs(tmp_path, padding):
    first = ALL_WORDS.ljust(2 * markup._BLOCK_BYTES + padding)
    second = ALL_WORDS.replace("d0", "d1").replace("?>", '?><!DOCTYPE corpus SYSTEM "a.dtd">')
    (tmp_path / "a.xml").write_text(f"{first}\ufeff{second}", "utf-8")
    assert [sentence.document for sentence in read_corpus(tmp_path)] == ["d0", "d1"]


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1"])
def test_a_declared_encoding(tmp_path, encoding):
    xml = ALL_WORDS.replace("UTF-8", encoding).replace(">It<", ">Café<")
    (tmp_path / "a.xml").write_text(xml, encoding)
    assert read_corpus(tmp_path)[0].words == ("Café", "took_place")


def test_instances_inside_other_elements(tmp_path):
    xml = ALL_WORDS.replace("<instance", "<phrase><instance").replace("ce>\n", "ce></phrase>")
    assert read_corpus(all_words(tmp_path, xml)) == [EXPECTED]


SENSEVAL = """<corpus><text id="d0">
He <head id="d0.s0.t1" sats="d0.s0.t3">turned</head> it <sat id="d0.s0.t3">down</sat> *T*-1 ? 0
<sat id="d0.s0.t7">of</sat> <head id="d0.s0.t8" sats="mistyped">course</head>
They <head id="d0.s1.t1" sats="a b">kept</head> <sat id="a">to</sat> <sat id="b">themselves</sat> .
The <head id="d0.s2.t1" sats="c">dogs</head> <sat id="c">up</sat> <head id="d0.s2.t3">zorbled</head>
</text></corpus>"""


def test_satellites_traces_and_sentences_of_running_text(tmp_path):
    (tmp_path / "a.xml").write_text(SENSEVAL)
    sentences = read_corpus(tmp_path)
    assert [" ".join(sentence.words) for sentence in sentences] == [
        "He turned it down ? of_course",
        "They kept_to_themselves .",
        "The dogs up zorbled",
    ]
    assert [(s.words[t.position], t.lemma, t.pos) for s in sentences for t in s.targets] == [
        ("turned", "turn_down", "v"),
        ("of_course", "of_course", "r"),
        ("kept_to_themselves", "keep_to_oneself", "v"),
        ("dogs", "dog", "n"),
        ("zorbled", "zorbled", ""),
    ]


def test_a_label_chooses_its_word_only_for_training(tmp_path):
    xml = (
        '<corpus><text><s>The <head id="a">bank</head> <head id="b">fell</head></s></text></corpus>'
    )
    sentences = read_corpus(all_words(tmp_path, xml, "d a P play%2:33:00::\nd b U\n"))
    resolved, dropped = resolve_labels(sentences, load.inventory("sample").value, "x")
    assert (targets_of(resolved), dropped) == ([("a", 1, "bank", "n", ("play%2:33:00::",))], 1)
    assert words_of(named_by_labels(resolved)) == [("play", "v")]


def test_an_unknown_key_beside_a_known_one_is_refused():
    target = Target("a", 0, "bank", "n", ("bank%1:14:00::", "bank%1:99:00::"))
    sentences = [Sentence("d", ("bank",), ("",), (target,))]
    with pytest.raises(WsdError, match="such as bank%1:99:00::"):
        resolve_labels(sentences, load.inventory("sample").value, "x")


def with_doctype(folder, doctype, word="&x;"):
    xml = ALL_WORDS.replace(">It<", f">{word}<").replace("?>", f"?><!DOCTYPE corpus {doctype}>")
    return all_words(folder, xml)


def test_entities_of_an_internal_subset_and_a_dtd_that_is_not_needed(tmp_path):
    assert read_corpus(with_doctype(tmp_path, '[<!ENTITY x "It">]')) == [EXPECTED]
    assert read_corpus(with_doctype(tmp_path, 'SYSTEM "absent.dtd"', "It")) == [EXPECTED]


def test_an_undefined_entity_in_an_attribute_is_named(tmp_path):
    path = with_doctype(tmp_path, 'SYSTEM "absent.dtd"', "It")
    path.write_text(path.read_text().replace("Take_Place", "&x;") + " " * 100_000)
    with pytest.raises(WsdError, match=r"'x' not defined, line 4; put the DTD absent\.dtd in"):
        read_corpus(path)


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))


@pytest.mark.parametrize(
    ("doctype", "cause"),
    [
        ('SYSTEM "absent.dtd"', "'x' not defined.*put the DTD absent.dtd in"),
        ('SYSTEM "../outer.dtd"', "put the DTD outer.dtd in"),
        ('SYSTEM "OUTER/outer.dtd"', "put the DTD outer.dtd in"),
        ('SYSTEM "file://OUTER/outer.dtd"', "put the DTD outer.dtd in"),
        ('SYSTEM "link.dtd"', "put the DTD link.dtd in"),
        ('SYSTEM "including.dtd"', "only a DTD in the corpus's own folder"),
        ('[<!ENTITY x SYSTEM "notes.txt">]', "only a DTD in the corpus's own folder"),
        ('[<!ENTITY % p SYSTEM "../outer.dtd">%p;]', "only a DTD in the corpus's own folder"),
        ('[<!ENTITY x "<wf>It</wf>">]', "holds elements"),
        ('[<!ENTITY x "<s><s>">]', "holds elements"),
        (f'[<!ENTITY e0 "ha">{LAUGHS}<!ENTITY x "&e9;">]', "entities expand too far"),
        ('SYSTEM "laughs.dtd"', "entities expand too far"),
    ],
)
def test_entities_reach_no_other_file_and_stay_small(tmp_path, doctype, cause):
    folder = tmp_path / "corpus"
    folder.mkdir()
    (tmp_path / "outer.dtd").write_text('<!ENTITY x "private">')
    (folder / "link.dtd").symlink_to(tmp_path / "outer.dtd")
    (folder / "including.dtd").write_text('<!ENTITY % p SYSTEM "../outer.dtd">%p;')
    (folder / "laughs.dtd").write_text(f'<!ENTITY e0 "ha">{LAUGHS}<!ENTITY x "&e9;">')
    (folder / "notes.txt").write_text("private")
    with pytest.raises(WsdError, match=cause):
        read_corpus(with_doctype(folder, doctype.replace("OUTER", str(tmp_path))))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("u.xml", '<corpus><sentence><word surface_form="It"/></sentence></corpus>', "holds no"),
        ("u.xml", '<corpus><sentence><wf id="t1">It</wf></sentence></corpus>', "holds no inst"),
        ("u.xml.xz", "", "is compressed"),
        ("u.train", ALL_WORDS, "end its name in .xml"),
    ],
)
def test_a_file_that_would_add_nothing_to_its_folder_is_refused(tmp_path, name, content, cause):
    all_words(tmp_path)
    (tmp_path / "README").write_text("Each file has a <corpus>.")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    all_words(tmp_path / ".ipynb_checkpoints")
    assert read_corpus(tmp_path) == [EXPECTED]
    (tmp_path / name).write_text(content)
    with pytest.raises(WsdError, match=f"{name}: {cause}"):
        read_corpus(tmp_path)


def test_empty_missing_and_repeated(tmp_path):
    (tmp_path / "empty.xml").write_text("<corpus/>")
    with pytest.raises(WsdError, match="holds no instances"):
        read_corpus(tmp_path / "empty.xml")
    with pytest.raises(WsdError, match="No such file"):
        read_corpus(tmp_path / "absent.xml")
    (tmp_path / "empty.xml").unlink()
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
