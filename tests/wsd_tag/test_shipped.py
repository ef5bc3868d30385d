"""The model that the package ships, as users meet it."""

import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import fofe_wsd
import wsd_tag
from common.formats.keys import read_keys
from experiments import predict
from experiments.benchmarks.plain_text import Document, Labelled, overlap_scores
from experiments.tabulation.results import PUBLISHED
from wsd_tag.errors import WsdError
from wsd_tag.shipped import MODELS
from wsd_tag.tagging import synsets
from wsd_tag.tagging.synsets import nltk_wordnet
from wsd_tag.tagging.words import Sense

FORMAT_1 = Path(__file__).parents[1] / "experiments/format1"
BANKS = "He fished from the river bank, then took his cheque to the bank."
RIVER = "The river was wide. Fish swam in the muddy water near the reeds. He walked to the bank."
SLOPE, FIRM = "bank.n.01", "depository_financial_institution.n.01"


def test_it_needs_no_data_and_no_tensorflow():
    script = (
        "import fofe_wsd, sys; *_, w = fofe_wsd.load().tag('She paid the money into the bank.')"
    )
    script += "; print(w.synset_name, 'tensorflow' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{FIRM} False\n", "")


def test_a_name_is_a_shipped_model_and_a_path_is_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FORMAT_1 / "fast", "fast")
    assert wsd_tag.load("fast").system is fofe_wsd.load().system
    assert wsd_tag.load("fast").system.inventory.is_wordnet
    for tagger in (*map(wsd_tag.load, ("./fast", Path("fast"))), fofe_wsd.load("fast")):
        assert not tagger.system.inventory.is_wordnet
    with pytest.raises(WsdError, match=r"quick: no such folder, nor one of the shipped.*fast"):
        wsd_tag.load("quick")
    with pytest.raises(WsdError, match="--model and --model_dir both"):
        predict.main(["--model=fast", "--model_dir=fast", "--corpus=sample", "--output=-"])


def test_a_stand_in_answers_with_the_model_that_it_is_given(tagger, real_data):
    real_data("wordnet")
    start = RIVER.index("bank")
    corrected = tagger.adapted([(RIVER, start, start + 4, FIRM)])
    assert wsd_tag.lesk(RIVER.split(), "bank", model="fast").name() == SLOPE
    assert wsd_tag.lesk(RIVER.split(), "bank", model=corrected).name() == FIRM
    assert wsd_tag.cosine_lesk(RIVER, "bank", model=corrected).name() == FIRM
    assert wsd_tag.disambiguate(RIVER, model=corrected)[-2][1].name() == FIRM


@pytest.mark.parametrize("name", MODELS)
def test_it_gives_the_published_answers(real_data, tmp_path, name):
    real_data("evaluation")
    predict.main([f"--model={name}", "--corpus=ALL", f"--output={tmp_path}/a.key"])
    ours, published = read_keys(tmp_path / "a.key"), read_keys(PUBLISHED / f"{name}.key.gz")
    assert ours.keys() == published.keys()
    assert sum(ours[id] != published[id] for id in ours) <= 3  # another BLAS may tip a tie


def test_each_occurrence_has_its_own_context(tagger):
    first, second = (word for word in tagger.tag(BANKS) if word.text == "bank")
    assert first.synset_name == SLOPE
    slope = next(sense for sense in second.alternatives if sense.synset_name == SLOPE)
    assert slope.probability < first.probability


def test_typography_and_neighbouring_texts_change_no_sense(tagger):
    text = f"{BANKS} Mr. Li's café doesn't open, so the meeting took place at noon."
    variants = [
        text.replace("é", "e"),
        text.replace("'", "’"),
        "\r\n".join(textwrap.wrap(text, 11)),
    ]
    with ThreadPoolExecutor(3) as pool:
        found = [*pool.map(tagger.tag, variants), *tagger.tag_many([text, text])]
    expected = [(w.sense_key, pytest.approx(w.probability, abs=1e-4)) for w in tagger.tag(text)]
    assert [[(w.sense_key, w.probability) for w in words] for words in found] == [expected] * 5


def test_threads_keep_the_order_and_leave_blas_as_it_was(tagger, monkeypatch):
    texts = [" ".join(BANKS.split()[i:]) for i in range(12)]
    expected, before = [tagger.tag(text) for text in texts], threadpool_info()
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 100)
    monkeypatch.setattr("wsd_tag.tagging.jobs.THREADS", 3)
    for ours, theirs in zip(tagger.tag_many(texts), expected, strict=True):
        assert [(w.start, w.sense_key) for w in ours] == [(w.start, w.sense_key) for w in theirs]
    assert threadpool_info() == before


@given(st.lists(st.one_of(st.text(max_size=3), st.sampled_from(BANKS.split()))).map(" ".join))
def test_any_string_gets_exact_offsets_and_probabilities(tagger, text):
    for word in tagger.tag(text):
        assert text[word.start : word.end] == word.text
        assert sum(sense.probability for sense in word.alternatives) == pytest.approx(1, abs=1e-4)


def test_odd_sense_keys_resolve():
    for key, offset in [
        ("first%5:00:00:ordinal:00", 2202047),
        ("previous%5:00:00:preceding(a):00", 127137),
        ("km/h%1:28:00::", 15279767),
        ("achilles'_heel%1:07:00::", 5042468),
    ]:
        assert Sense(key, 1, None).offset == offset


@pytest.mark.parametrize("longest_part", [1 << 16, 130])
def test_a_span_gets_what_tag_gives_it(tagger, monkeypatch, longest_part):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", longest_part)
    # Where a text is cut is remembered, so each length has a text of its own.
    text = f"{RIVER} {BANKS}\n\nThe meeting took place in café {longest_part}. {RIVER}"
    for word in tagger.tag(text):
        for pos in (None, word.pos):
            same = tagger.tag_span(text, word.start, word.end, pos)
            assert (same, same.alternatives) == (word, word.alternatives)


def test_a_span_has_tags_probability_to_the_last_digit(tagger, monkeypatch):
    """Two parts are tagged side by side, and the third alone, with more BLAS threads."""
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 6000)
    monkeypatch.setattr("wsd_tag.tagging.jobs.THREADS", 2)
    text = f"{RIVER} {BANKS} " * 110
    words = tagger.tag(text)[::23]
    assert [tagger.tag_span(text, word.start, word.end) for word in words] == words


def test_a_span_that_tag_reads_otherwise_keeps_its_context(tagger):
    def shore_probability(before):
        text = f"{before} They bank there."
        assert [word.pos for word in tagger.tag(text) if word.text == "bank"] == ["v"]
        word = tagger.tag_span(text, len(text) - 11, len(text) - 7, "n")
        return next(sense.probability for sense in word.alternatives if sense.synset_name == SLOPE)

    river, money = "Fish swam in the muddy river.", "Investors deposited money and took loans."
    assert shore_probability(river) > 1.5 * shore_probability(money)


def test_lesk_agrees_with_tag(tagger, real_data):
    real_data("wordnet")
    assert tagger.tag(RIVER)[-1].synset_name == SLOPE
    assert fofe_wsd.lesk(RIVER.split(), "bank").name() == SLOPE
    assert fofe_wsd.lesk(RIVER, "bank", "n", nltk_wordnet().synsets("bank")).name() == SLOPE


@pytest.mark.parametrize("pos", [None, "", "n", "v", "r", "s", "NN", "N", "nv"])
def test_lesk_answers_wherever_nltks_does(real_data, pos):
    from nltk.wsd import lesk

    real_data("wordnet")
    text = "they can't go , won't see Mr. Li at 3.5 in the U.S. ; he saw us"
    tokens = text.split()
    for word in ("can", "won", "see", "saw", "Mr", "3", "U", "us", "go", "zorble", ","):
        candidates = nltk_wordnet().synsets(word)
        ours = fofe_wsd.lesk(tokens, word, pos)
        assert (ours is None) == (lesk(tokens, word, pos, candidates) is None), word
        assert ours is None or ours in candidates, word


def test_lesk_takes_nltks_arguments(real_data):
    real_data("wordnet")
    wordnet, words = (
        nltk_wordnet(),
        ["I", "went", "to", "the", "bank", "to", "deposit", "money", "."],
    )
    assert fofe_wsd.lesk(words, "bank", "n") == wordnet.synset(FIRM)
    assert fofe_wsd.lesk(iter(["The", "banks", "lend", "money"]), "bank").name() == FIRM
    assert fofe_wsd.lesk("Money and loans", "bank", "n").name() == FIRM
    assert fofe_wsd.lesk(words, "bank", synsets=wordnet.synsets("bank", "v")).pos() == "v"
    assert fofe_wsd.lesk(["an", "amazing", "view"], "amazing", "a").pos() == "s"
    assert fofe_wsd.lesk(["an", "able", "man"], "able", "s").pos() == "s"
    for absent in (("creative", "n"), ("zorble",), ("",), ("bank", "n", [])):
        assert fofe_wsd.lesk(words, *absent) is None
    with pytest.raises(WsdError, match="only English"):
        fofe_wsd.lesk(words, "bank", lang="fra")


def test_disambiguate_takes_pywsds_arguments(real_data):
    real_data("wordnet")
    tagged = fofe_wsd.disambiguate('Geese zorbled. "It took place," he said.', keepLemmas=True)
    tokens = "Geese zorbled . `` It took place , '' he said ."
    assert [token for token, _, _ in tagged] == tokens.split()
    assert tagged[0][1:] == ("goose", nltk_wordnet().synset("goose.n.01"))
    assert [lemma for _, lemma, synset in tagged if synset][1:3] == ["take_place"] * 2
    marks = fofe_wsd.disambiguate("the zorbled !", prefersNone=False, tokenizer=str.split)
    skipped = "#STOPWORD/PUNCTUATION#"
    assert marks == [("the", skipped), ("zorbled", "#NOT_IN_WN#"), ("!", skipped)]
    assert fofe_wsd.disambiguate("") == []


def test_plain_text_is_scored_by_overlap():
    gold = [(0, 10, {"a"}), (11, 15, {"b"}), (16, 20, {"c"}), (21, 22, {"d"})]
    spans = [(5, 10, "a"), (11, 15, "c"), (15, 16, "c"), (21, 22, "d"), (30, 31, "d")]
    document = Document("", [Labelled(*instance) for instance in gold])
    found = [Labelled(start, end, {label}) for start, end, label in spans]
    assert overlap_scores([document], [found]) == {"recall": 50.0, "precision": 40.0}


def test_a_table_survives_a_narrow_locale(command):
    status, out, _ = command("tag", "--format=table", "A café.", env={"PYTHONIOENCODING": "ascii"})
    assert (status, out.split()[6:8]) == (0, [r"caf\xe9", "cafe.n.01"])


def test_synsets_leave_nltks_path_as_it_was(real_data, monkeypatch):
    import nltk

    real_data("wordnet")
    monkeypatch.setattr(nltk.data, "path", [])
    wordnet = synsets._prepared_wordnet()
    [lemma] = wordnet.lemmas("aardvark")  # each of these opens another file
    assert lemma.synset().hypernyms()[0].name() == "placental.n.01"
    assert wordnet.lemma_from_key("bank%1:14:00::").count() == 20
    assert nltk.data.path == []


@pytest.mark.parametrize("has_full_package", [False, True])
def test_a_missing_wordnet_names_only_commands_that_are_installed(monkeypatch, has_full_package):
    if not has_full_package:
        monkeypatch.setitem(sys.modules, "fofe_wsd", None)
    with pytest.raises(WsdError, match=r"python -m nltk\.downloader wordnet") as refusal:
        synsets._prepared_wordnet()
    assert ("experiments.prepare_data" in str(refusal.value)) == has_full_package
