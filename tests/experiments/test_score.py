import pytest

from common.resources import store
from experiments import score
from wsd_tag.errors import WsdError

TEST = store.SAMPLE / "test.xml"
KEYS = {
    "MONEY": "bank%1:14:00::",
    "RIVER": "bank%1:17:01::",
    "DROPPED": "bank%1:99:00::",
    "CORD": "line%1:06:00::",
}


def test_score(tmp_path, capsys):
    (tmp_path / "a.key").write_text("bank.n.test0 bank%1:14:00::\nbank.n.test1 bank%1:14:00::\n")
    score.main([str(TEST), str(tmp_path / "a.key")])
    assert capsys.readouterr().out.splitlines()[1].split() == [
        "ALL",
        "50.0",
        "8.3",
        "14.3",
        "2",
        "12",
    ]
    with pytest.raises(WsdError, match="none of its ids"):
        score.main([str(store.SAMPLE / "dev.xml"), str(tmp_path / "a.key")])


@pytest.fixture
def scored(tmp_path, capsys):
    """Scores one text against another, and returns F1 and the number of gold instances."""

    def scored(gold, predicted, *flags):
        paths = tmp_path / ("gold.xml" if gold.startswith("<") else "gold.key"), tmp_path / "a.key"
        for path, text in zip(paths, (gold, predicted), strict=True):
            for name, key in KEYS.items():
                text = text.replace(name, key)
            path.write_text(text, "utf-8")
        score.main([*map(str, paths), *flags])
        _, _, _, f1, _, instances = capsys.readouterr().out.splitlines()[1].split()
        return float(f1), int(instances)

    return scored


def items(*senses):
    return "".join(f"bank.n bank.n.{i} {sense} !! ours\n" for i, sense in enumerate(senses))


TWO_WORDS = "bank.n 1 MONEY\nline.n 1 CORD\n"


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        (items("MONEY", "RIVER", "RIVER", "MONEY"), items("RIVER", *["MONEY"] * 3), (25, 4)),
        (items("MONEY", "RIVER"), "bank.n.0 MONEY\nbank.n.1 MONEY", (50, 2)),
        ("bank.n.0 MONEY\nbank.n.1 MONEY", items("MONEY", "RIVER"), (50, 2)),
        ("d00 d00.s0.t0 MONEY", "wsj_1 d00.s0.t0 MONEY", (100, 1)),
        (TWO_WORDS, "line 1 CORD\nbank 1 RIVER", (50, 2)),
        (TWO_WORDS, "line.n.1 CORD", (66.7, 2)),
        ("bank.n 1 MONEY", TWO_WORDS, (100, 1)),
        ("a MONEY\nb RIVER", "a MONEY 0.9\nb RIVER 0", (100, 2)),
        ("a MONEY\nb RIVER", "\ufeffa MONEY\n\ufeffb RIVER\n", (100, 2)),
        (items("MONEY"), items("MONEY/3 RIVER/1"), (75, 1)),
        ("a MONEY", "a MONEY 0.2\na RIVER 0.8", (20, 1)),
        (items("P MONEY", "U", "U", "P"), items("MONEY", "MONEY", "U", "MONEY"), (50, 4)),
        ("a first%3:00:00:ordinal:00", "a first%5:00:00:ordinal:00", (100, 1)),
        ("a cord text\nb text cord", "a cord\nb phone", (50, 2)),
        ("1 cord\n2 text", "line 1 cord", (66.7, 2)),
    ],
)
def test_forms_of_key_files(scored, gold, predicted, expected):
    assert scored(gold, predicted) == expected


@pytest.mark.parametrize(
    ("gold", "predicted", "cause"),
    [
        ("a MONEY\nb DROPPED", "a MONEY", r"1 of 2 keys \(50.0%\) are not in WordNet 3.0"),
        ("a MONEY DROPPED", "a MONEY", "such as bank%1:99:00:: at a"),
        ("Our labels\na MONEY\nb MONEY", "a MONEY", "such as labels at Our"),
        ("a cord", "a CORD", "of another kind"),
        (TWO_WORDS, "1 MONEY", "the id 1 belongs to several items"),
        ("1 MONEY", TWO_WORDS, "the id 1 belongs to several items"),
        ("bank.n 1 MONEY", "line.n 1 CORD", "none of its ids"),
        ("line 1 cord", "line 1 text", "1 may be an id or a sense"),
        ("a MONEY", "a MONEY/0.5 RIVER", "must all have weights"),
    ],
)
def test_what_would_give_a_wrong_score_is_refused(scored, gold, predicted, cause):
    with pytest.raises(WsdError, match=cause):
        scored(gold, predicted)


def test_keys_of_another_wordnet_can_be_scored_as_labels(scored):
    assert scored("a MONEY\nb DROPPED", "a RIVER\nb DROPPED", "--inventory=labels") == (50, 2)


def test_semcor_may_have_a_few_unknown_keys(scored):
    def semcor(*senses):
        words = "".join(f'<wf lemma="bank" lexsn="1:{sense}:00::">bank</wf>' for sense in senses)
        return f'<contextfile><context filename="d"><s>{words}</s></context></contextfile>'

    answers = "".join(f"d.s000.t00{i} MONEY\n" for i in range(10))
    assert scored(semcor(*[14] * 9, 99), answers) == (100, 9)
    with pytest.raises(WsdError, match="2 of 10 keys"):
        scored(semcor(*[14] * 8, 99, 99), answers)
