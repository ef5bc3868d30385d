"""The front end's labels and training batches."""

import re

import numpy as np
import pytest
import tensorflow as tf

from common.corpora.task import TaskSettings, load_task
from common.resources import load
from common.training.batching import Share
from common.training.devices import Cluster
from fofe_wsd.frontend.job import FrontEndJob
from fofe_wsd.frontend.labels import Labeller
from fofe_wsd.frontend.lessons import Lesson, corpus_lessons
from fofe_wsd.frontend.settings import FrontEndSettings
from wsd_tag.arrays import pack_lines
from wsd_tag.errors import WsdError
from wsd_tag.frontend.casing import entry_cases
from wsd_tag.frontend.features import Featurizer
from wsd_tag.frontend.hints import Hint, Role
from wsd_tag.frontend.lexicon import lexicon_arrays
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.records import Sentence, Target
from wsd_tag.tokens import locate


def labeller_of(*names):
    """A name with capitals is an entry that WordNet writes so."""
    pairs = [name.split() for name in names]
    synsets = [Synset(lemmas=(lemma,)) for lemma, _ in pairs]
    entries = {(lemma.lower(), pos): [("key", n)] for n, (lemma, pos) in enumerate(pairs)}
    inventory = Inventory.build("test", entries, synsets)
    arrays = {"vocabulary": pack_lines([]), "shapes": pack_lines([])}
    arrays["entry_cases"] = entry_cases(inventory)
    return Labeller(Featurizer(lexicon_arrays(inventory, []) | arrays)), inventory


def right_choices(labeller, lesson):
    """For each token, the entries that may start at it, with - for none."""
    listing, _, may_be_right, may_start_none, *_ = labeller.verdicts([lesson])
    choices = [["-"] * bool(may) for may in may_start_none]
    for first, _, entry, *_ in zip(*listing.readings.only(may_be_right), strict=True):
        choices[first].append(labeller.featurize.lexicon.words[entry])
    return ["|".join(own) for own in choices]


def test_only_a_whole_words_own_entry_is_right_and_a_name_has_no_sense():
    labeller, inventory = labeller_of("take v", "take_place v", "place n", "person n", "bill n")
    words = ("Bill", "takes_place", "place", "people")
    labels = {0: ("person", "n"), 1: ("take_place", "v"), 3: ("place", "n")}
    targets = tuple(Target("", position, *entry) for position, entry in labels.items())
    sentences = [Sentence("", words, ("NNP", "VB", "NN", "NN"), targets)]

    [lesson] = corpus_lessons(sentences, inventory, tags=False)
    assert right_choices(labeller, lesson) == ["-", "take_place v", "", "-", ""]
    counts = labeller.counts([labeller.verdicts([lesson])]).sum(axis=1)
    assert counts[:, :2].tolist() == [[0, 1], [1, 0], [0, 2], [0, 0], [0, 0]]
    [lesson] = corpus_lessons(sentences, inventory, tags=True)
    assert right_choices(labeller, lesson)[3] == "place n"


def test_hints_allow_the_readings_that_fit_them():
    labeller, _ = labeller_of(
        "call v", "call n", "call_off v", "off r", "China n", "apple n", "ice n", "ice_cream n"
    )
    text = "Apple called China off ice cream"
    roles = [Role.NAME, Role.VERB, Role.PLACE, Role.UNKNOWN, Role.NOUN, Role.NOUN]
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    hints = np.array([Hint(*span, role) for span, role in zip(spans, roles, strict=True)])
    rest = ["china n", "-|off r", "ice n|ice_cream n", "-"]
    lesson = Lesson("", text, np.zeros(0, int), hints)
    assert right_choices(labeller, lesson) == ["-", "call v", *rest]
    hints[1, -1] = text.index("off")
    assert right_choices(labeller, lesson) == ["-", "call_off v", *rest]


def test_a_casual_lesson_keeps_its_offsets():
    lesson = Lesson("", "I ca n't, and Al won't.", np.zeros(0), np.zeros(0))
    located = locate(lesson.casual().text)
    assert located.tokens == ["i", "cant", ",", "and", "al", "wont", "."]
    assert located.ends.tolist() == [1, 8, 9, 13, 16, 22, 23]


def test_spacy_labels_text_once_and_leaves_test_text_out(spacy_model, tmp_path, monkeypatch):
    from fofe_wsd.frontend import parses

    task = load_task(TaskSettings(train="sample"))
    text = tmp_path / "text.txt"
    text.write_text("It rained. Then Mary Jones turned the lights off.\n")
    leak = tmp_path / "leak.txt"
    leak.write_text(" ".join(max(task.test, key=lambda sentence: len(sentence.words)).words))
    monkeypatch.setenv("WSD_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(parses, "_loaded", lambda _: spacy_model)
    parsed = parses.ParsedText(FrontEndSettings(text=(str(text),)), task)
    _, lesson = parsed.lessons()
    hints = {lesson.text[start:end]: rest for start, end, *rest in lesson.hints.tolist()}
    assert hints["turned"] == [Role.VERB, lesson.text.index("off")]
    assert [hints[word][0] for word in ("Jones", "the")] == [Role.PERSON, Role.NONE]

    monkeypatch.setattr(parsed, "_parsed", None)
    assert parsed.lessons()[1].text == lesson.text
    with pytest.raises(WsdError, match="no usable text"):
        parses.ParsedText(FrontEndSettings(text=(str(leak),)), task).lessons()


@pytest.fixture(scope="module")
def job():
    settings = FrontEndSettings(components=6, token_size=8, window_size=10, sentences_per_step=3)
    task = load_task(TaskSettings(train="sample"))
    cluster = Cluster(tf.distribute.get_strategy(), "float32")
    return FrontEndJob(settings, task, [], load.vectors("sample", 12).value, 0, cluster)


@pytest.mark.parametrize(("replicas", "static"), [(2, False), (4, False), (2, True)])
def test_the_shares_of_a_step_add_up_to_its_loss(job, replicas, static):
    """Four replicas are more than the step has sentences."""
    whole = job.model(job.batch_of(1), training=True)
    batches = [job.batch_of(1, Share(replica, replicas, static)) for replica in range(replicas)]
    parts = [job.model(batch, training=True) for batch in batches]
    assert float(parts[0]["count"]) < float(whole["count"])
    for name in ("loss", "count"):
        assert np.sum([part[name] for part in parts]) == pytest.approx(float(whole[name]), rel=1e-5)
    if static:
        assert {batch["options"].shape for batch in batches} == {(64, 64)}
