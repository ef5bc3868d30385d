"""A tagger that has learnt from a few labelled spans."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import wsd_tag
from wsd_tag import Example, WsdError

FORMAT_1 = Path(__file__).parents[1] / "experiments/format1"


def example(marked, sense, **more):
    """The span is in square brackets."""
    text = marked.replace("[", "").replace("]", "")
    return Example(text, marked.index("["), marked.index("]") - 1, sense, **more)


def sense_at(tagger, marked):
    text, start, end, *_ = example(marked, "")
    return next((w.sense_key for w in tagger.tag(text) if (w.start, w.end) == (start, end)), None)


SERVER = "We set up the [server] yesterday."
COMPUTER = "server%1:06:01::"


@pytest.mark.parametrize(
    ("marked", "sense", "key"),
    [
        (SERVER, COMPUTER, COMPUTER),
        (SERVER, "server.n.03", COMPUTER),
        ("Cyclists need [stamina].", "stamina.n.01", "stamina%1:07:00::"),  # another lemma
        ("They hate their [work].", "work%2:41:02::", "work%2:41:02::"),  # another part of speech
        ("I spoke to [Bill] today.", "bill%1:10:04::", "bill%1:10:04::"),  # not found at all
        ("It runs at any [rate] you set.", "rate%1:28:00::", "rate%1:28:00::"),  # inside another
    ],
)
def test_a_correction_holds(tagger, marked, sense, key):
    assert sense_at(tagger, marked) != key
    adapted = tagger.adapted([example(marked, sense)])
    assert sense_at(adapted, marked) == key
    assert adapted.tag_span(*example(marked, sense)[:3]).sense_key == key
    assert sense_at(tagger, marked) != key


def test_a_later_correction_overrules_an_earlier(tagger):
    twice = tagger.adapted([example(SERVER, COMPUTER)]).adapted([example(SERVER, "mine")])
    assert sense_at(twice, SERVER) == "mine"


def test_a_new_sense_leaves_the_old_ones_and_other_words_alone(tagger):
    definition = "a request to a help desk"
    marked = [
        "The customer opened a support [ticket] about the login error.",
        "We closed the [ticket] after fixing the software bug.",
        "Please update the [ticket] with the server logs.",
    ]
    adapted = tagger.adapted(example(own, "request", definition=definition) for own in marked)
    assert sense_at(adapted, "Our support team closed two [tickets] about the bug.") == "request"
    travel = "She bought a train [ticket] at the station."
    assert sense_at(adapted, travel) == sense_at(tagger, travel)

    text = "The support team closed the ticket about the server error, and then went to the bank."
    changed = [
        (old, new)
        for old, new in zip(tagger.tag(text), adapted.tag(text), strict=True)
        if old != new
    ]
    [(_, word)] = changed
    assert (word.lemma, word.definition, word.synset_name) == ("ticket", definition, None)
    assert sum(sense.probability for sense in word.alternatives) == pytest.approx(1)
    assert 0 < word.confidence <= word.probability == word.alternatives[0].probability


def test_words_that_wordnet_lacks_are_found(tagger):
    examples = [
        example("We deploy on [Kubernetes] now.", "k8s"),
        example("She opened a [pull request].", "pr"),
        example("They [retweeted] it.", "share", lemma="retweet", pos="v"),
    ]
    text = "Two pull requests broke kubernetes, so retweet that.\n- pull\n- request"
    words = tagger.adapted(examples).tag(text)
    own = [(word.text, word.sense_key, word.pos) for word in words if not word.offset]
    assert own == [
        ("pull requests", "pr", "n"),
        ("kubernetes", "k8s", "n"),
        ("retweet", "share", "v"),
    ]
    assert [word.text for word in words].count("pull") == 1


def test_several_own_labels_replace_wordnets(tagger):
    marked = {
        "phone": ["The [line] was busy when I called.", "He hung up and the [line] went dead."],
        "queue": ["We stood in [line] for hours.", "A long [line] of people waited outside."],
    }
    adapted = tagger.adapted(example(own, label) for label in marked for own in marked[label])
    assert sense_at(adapted, "Customers stood in a long [line] at the door.") == "queue"
    assert sense_at(adapted, "She dialed, but the [line] was dead.") == "phone"
    assert sense_at(adapted, "Draw a thin [line] on the paper.") in marked


def test_it_is_saved_loaded_and_pickled(tagger, tmp_path):
    record = {"text": "We set up the server.", "span": [14, 20], "senses": ["box"], "id": "a"}
    adapted = tagger.adapted([record])
    path = tmp_path / "mine.json"
    for _ in range(2):
        adapted.save(path)
    for copy in (wsd_tag.load(path), pickle.loads(pickle.dumps(adapted))):
        assert copy.tag(record["text"]) == adapted.tag(record["text"]) != tagger.tag(record["text"])

    path.write_text(json.dumps({"notes": 1}))
    with pytest.raises(WsdError, match="isn't a saved tagger"):
        adapted.save(path)
    with pytest.raises(WsdError, match="neither a run folder nor a saved tagger"):
        wsd_tag.load(path)
    assert [*tmp_path.iterdir()] == [path]


@pytest.mark.parametrize("kind", ["fast", "hcan"])
def test_a_run_folder_adapts_and_moves_with_its_file(tmp_path, kind):
    shutil.copytree(FORMAT_1 / kind, tmp_path / "a/run")
    marked = "She went to the [bank]."
    wsd_tag.load(tmp_path / "a/run").adapted([example(marked, "mine")]).save(tmp_path / "a/t.json")
    (tmp_path / "a").rename(tmp_path / "b")
    moved = wsd_tag.load(tmp_path / "b/t.json")
    assert sense_at(moved, marked) == "mine"
    assert not moved.system.inventory.is_wordnet


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (("A dog", 2, 9, "x"), "not a span"),
        (("A dog!", 5, 6, "x"), "holds no word"),
        (("A dog", 2, 5, None), "must be a label"),
        (("A dog", 2, 5), "sense"),
        ({"text": "A dog"}, "start"),
        (("A dog", 2, 5, "dog%1:99:00::"), "not a sense"),
        (("A dog", 2, 5, "cat.n.01"), "not a sense of dog"),
        (("<p class=dog>", 9, 12, "x"), "inside markup"),
    ],
)
def test_a_bad_example_is_named(tagger, bad, cause):
    with pytest.raises(WsdError, match=f"example 2: .*{cause}"):
        tagger.adapted([example(SERVER, COMPUTER), bad])
