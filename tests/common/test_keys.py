import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.formats.keys import key_bytes, read_keys
from wsd_tag.errors import WsdError

MONEY, RIVER = "bank%1:14:00::", "bank%1:17:01::"


def read(folder, text):
    text = text.replace("MONEY", MONEY).replace("RIVER", RIVER)
    (folder / "a.key").write_bytes(text.encode(errors="surrogateescape"))
    return read_keys(folder / "a.key")


@pytest.mark.parametrize(
    "text",
    [
        "a MONEY\nb RIVER MONEY",
        "a MONEY\rb RIVER\rb MONEY\r",
        "\ufeffa MONEY\n\ufeffb RIVER MONEY\n",
        "\ufeffa MONEY\ufeffb RIVER MONEY",
        "!! Ours\nbank.n a MONEY !! sure\nbank.n b RIVER MONEY!! lemma=bank#n",
        "# Ours\nd0 a MONEY # sure\nd1 b RIVER MONEY",
        "bank a MONEY/1\nbank b RIVER/0.7 MONEY/.3",
        "a MONEY 1\nb RIVER 0,7 MONEY 3e-1",
        "a\twn:MONEY\t93%\nb\tRIVER\t-0.2\nb\tMONEY\t-4",
        '<answer head="a" senseid="MONEY"/>\n<answer head="b" senseid="RIVER MONEY"/>',
    ],
)
def test_forms_of_the_same_answers(tmp_path, text):
    assert read(tmp_path, text) == {"a": (MONEY,), "b": (RIVER, MONEY)}


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("a P MONEY\nb U", {"a": ("P", MONEY), "b": ("U",)}),
        ("d0 a P MONEY\nd0 b U", {"a": ("P", MONEY), "b": ("U",)}),
        ("a cord 0.9\nb cord 1", {"a": ("cord",), "b": ("cord",)}),
        ("a cord text\nb cord", {"a": ("cord", "text"), "b": ("cord",)}),
        ("a cafe\u0301", {"a": ("caf\xe9",)}),
        ("a 3 0.9\nb 2 1", {"a": ("3",), "b": ("2",)}),
        ("line 1 cord\nline 2 text", {"1": ("cord",), "2": ("text",)}),
        ("art art.1 3\nbar bar.1 1 2", {"art.1": ("3",), "bar.1": ("1", "2")}),
        ("art.n 1 3\nbar-n 1 2", {"art.n.1": ("3",), "bar.n.1": ("2",)}),
    ],
)
def test_columns_with_labels_that_are_not_sense_keys(tmp_path, text, answers):
    assert read(tmp_path, text) == answers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bank.n a MONEY\nbank.n b", "line 2: expected an id"),
        ("bank.n a MONEY\nb MONEY", "line 1 has two columns before its senses and line 2 has one"),
        ("a 0.9 MONEY", "a weight must follow its sense"),
        ("MONEY a", "the sense key must come after the id"),
        ("a MONEY bank", "bank stands among sense keys"),
        ("a MONEY,RIVER", "not one sense key"),
        ("a MONEYb RIVER", "not one sense key"),
        ("id\tsense\na cord", "line 1: a key file has no heading"),
        ('<corpus lang="en">', "this is XML"),
        ("d001.s001.t002\td001.s001.t003\tbn:1n\twn:MONEY", "SemEval-2015"),
        ("a MONEY\nb caf\udce9", "line 2: not UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(WsdError, match=cause):
        read(tmp_path, text)


WORD = st.text(
    st.characters(categories=("L",), max_codepoint=0x24F, include_characters=".:-_"),
    min_size=1,
    max_size=6,
)


@given(st.dictionaries(WORD, st.tuples(WORD), min_size=1), st.sampled_from(["a.key", "a.key.gz"]))
def test_answers_round_trip(tmp_path_factory, answers, name):
    path = tmp_path_factory.mktemp("k") / name
    path.write_bytes(key_bytes(answers, name))
    assert read_keys(path) == answers
