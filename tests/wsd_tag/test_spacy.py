"""The spaCy component, on real spaCy."""

import subprocess
import sys

import pytest

spacy = pytest.importorskip("spacy")
TEXT = "The meeting took place at the bank. They called the wedding off."


def senses(document):
    return [token._.wsd and token._.wsd.sense_key for token in document]


@pytest.fixture(scope="module")
def blank():
    pipeline = spacy.blank("en")
    pipeline.add_pipe("wsd")
    return pipeline


def test_a_blank_pipeline_gives_what_tag_does(blank, tagger):
    document, words = blank(TEXT), tagger.tag(TEXT)
    spans = document.spans["wsd"]
    assert [span._.wsd for span in spans] == words
    assert [(span.text, span.label_) for span in spans] == [(w.text, w.sense_key) for w in words]
    assert [token._.wsd for token in document[:4]] == [None, words[0], words[1], words[1]]
    piped = blank.pipe(["", TEXT, "A dog"])
    assert [*map(senses, piped)] == [[], senses(document), [None, "dog%1:05:00::"]]


def test_senses_survive_a_docbin(blank):
    document = blank(TEXT)
    stored = spacy.tokens.DocBin(docs=[document], store_user_data=True).to_bytes()
    [copy] = spacy.tokens.DocBin().from_bytes(stored).get_docs(blank.vocab)
    assert [token._.wsd for token in copy] == [token._.wsd for token in document]
    assert copy[6]._.wsd.alternatives == document[6]._.wsd.alternatives

    bare = spacy.tokens.DocBin(docs=[document]).to_bytes()
    [copy] = spacy.tokens.DocBin().from_bytes(bare).get_docs(blank.vocab)
    assert [span.label_ for span in copy.spans["wsd"]] == [s.label_ for s in document.spans["wsd"]]


def test_a_saved_pipeline_runs_in_two_processes_with_no_import(blank, tmp_path):
    blank.to_disk(tmp_path)
    script = f"""if True:
        import spacy
        pipeline = spacy.load({str(tmp_path)!r})
        for document in pipeline.pipe([{TEXT!r}] * 4, n_process=2, batch_size=1):
            print(document[6]._.wsd.sense_key, len(document.spans["wsd"]))
    """
    lines = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=200)
    assert lines.splitlines() == [f"{senses(blank(TEXT))[6]} 5"] * 4


def test_a_parse_helps_to_find_words_even_past_a_cut(spacy_model, blank, monkeypatch):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 100)
    text = f"{TEXT}\n\nTwitter and Slack were both down today. I looked the word up."
    parsed = blank.get_pipe("wsd")(spacy_model(text))
    lemmas, usual = (
        [span._.wsd.lemma for span in own.spans["wsd"]] for own in (parsed, blank(text))
    )
    assert {"call_off", "look_up"} < set(lemmas)
    assert "twitter" in set(usual) - set(lemmas)
