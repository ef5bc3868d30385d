import numpy as np
import pytest
from scipy.special import softmax

from common.corpora.task import TaskSettings, load_task
from common.glosses.batches import RowSchedule, Supervision
from common.glosses.calibration import calibrate
from common.glosses.examples import example_sentences
from common.glosses.head import GlossHead, gloss_loss
from common.glosses.labels import Lesson
from common.text.overlap import OverlapFilter
from common.training.batching import Share
from hcan.accurate.glosses import neighbour_means
from wsd_tag.glosses.candidates import Candidates
from wsd_tag.glosses.system import MASKED, GlossSystem
from wsd_tag.inventory import Inventory, Synset
from wsd_tag.records import Sentence, Target, targets_of
from wsd_tag.vocabulary import Vocabulary

SYNSETS = [
    Synset(examples=("It flew off", "They took off."), relations=(("@", 1), ("!", 2), ("+", 3))),
    Synset(examples=("He took off his hat", "no lemma here"), relations=(("~", 0), ("+", 2))),
    Synset(examples=("She flies kites", "Time flies by")),
    Synset(examples=("a lone word",)),
]
INVENTORY = Inventory.build(
    "test",
    {
        ("fly", "v"): [("fly1", 0), ("fly2", 2)],
        ("take_off", "v"): [("off1", 1), ("off2", 0)],
        ("take", "v"): [("take1", 1), ("take2", 2)],
        ("lone", "a"): [("lone1", 3)],
    },
    SYNSETS,
)


def test_examples_are_labelled_at_their_longest_match_and_test_text_is_left_out():
    overlap = OverlapFilter([Sentence("", ("Time", "flies", "by", "."), (), ())])
    found = example_sentences(INVENTORY, [("flew", "fly", "v"), ("took", "take", "v")], overlap)
    assert [(s.words[t.position], t.senses) for s in found for t in s.targets] == [
        ("flew", ("fly1",)),
        ("took_off", ("off2",)),
        ("took_off", ("off1",)),
        ("flies", ("fly2",)),
    ]


def test_neighbours_leave_out_antonyms_and_synsets_without_a_row():
    means = neighbour_means(INVENTORY, Candidates(INVENTORY).synsets, np.eye(3))
    assert means.tolist() == [[0, 1, 0], [0.5, 0, 0.5], [0, 0, 0]]


def test_the_head_and_its_loss_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    features, contexts = rng.normal(size=(3, 5)), np.float32(rng.normal(size=(2, 4)))
    head = GlossHead(features, 4, 0.0)
    head.free.table.assign(rng.normal(size=(3, 4)))
    batch = Candidates(INVENTORY).batch(np.array([2, 0]), np.array([2, 2]), 3)
    vectors = (features @ head.projection.kernel.numpy() + head.free.table.numpy()) / 2
    expected = np.array([vectors[[1, 0]] @ contexts[0], vectors[[0, 2]] @ contexts[1]])
    scores = head(contexts, batch)
    np.testing.assert_allclose(scores, np.c_[expected, [MASKED] * 2], atol=1e-5)

    labels = {"wanted": [[0, 1, 0], [1, 1, 0]], "weights": [2, 1], "prior": [0.5, 0]}
    loss = gloss_loss(scores, {name: np.float32(x) for name, x in labels.items()}, soft=False)
    right = softmax(expected[0] - 0.5 * np.log([1, 2]))[1]
    assert float(loss["loss"]) == pytest.approx(-2 * np.log(right), abs=1e-5)


@pytest.mark.parametrize("full_steps", [False, True])
def test_replicas_share_out_an_epochs_rows_and_pad_with_the_steps_own(full_steps):
    schedule = RowSchedule(seed=3, row_count=7, rows_per_step=5, full_steps=full_steps)
    order = np.random.default_rng([3, 0, 1]).permutation(7).tolist()
    last_step = order[5:] + order[:3] if full_steps else order[5:]
    for step, expected in {2: order[:5], 3: last_step}.items():
        shares = [schedule.rows(step, Share(replica, 2)) for replica in range(2)]
        assert [row for own in shares for row in own.rows[own.is_real]] == expected
        assert {row for own in shares for row in own.rows} == set(expected)


@pytest.mark.parametrize("static", [False, True])
def test_the_heads_batch_has_no_prior_for_examples_and_no_weight_for_padding(static):
    def lesson(lemma, *senses):
        sentence = Sentence("", (lemma,), (), (Target("", 0, lemma, "v", senses),))
        return Lesson.from_gold([sentence], Vocabulary(()), INVENTORY)

    texts = [lesson("take_off", "off1", "off2"), lesson("take", "take1")]
    supervision = Supervision(INVENTORY, lesson("fly", "fly2"), texts, 0.5, np.array([2, 3, 4]))
    is_real = np.array([True, True, False])
    batch = supervision.batch(np.array([1, 0, 2]), is_real, np.int32(0), Share(static=static))
    assert batch["wanted"].shape == ((64, 64) if static else (3, 2))
    assert len(batch["synsets"]) == (64 if static else 3)
    assert batch["synsets"][batch["candidates"][:3, :2]].tolist() == [[1, 0], [0, 2], [1, 2]]
    assert batch["wanted"][:3, :2].tolist() == [[1, 1], [0, 1], [1, 0]]
    assert not batch["wanted"][:, 2:].any()
    assert batch["prior"][:3].tolist() == [0.5, 0, 0.5]
    assert np.trim_zeros(batch["weights"], "b").tolist() == [3, 2]


class Given(GlossSystem):
    def ambiguous_scores(self, sentences, instances, chosen, width):
        return np.array([self.given[instances.targets[i].id][:width] for i in chosen])


def test_other_instances_in_the_document_get_a_say():
    system = Given(INVENTORY, Vocabulary(()))
    system.calibration = np.array([1, 0, 2])
    system.given = {"a": [0, 1], "b": [3, 0], "c": [0, 1]}
    sentences = [
        Sentence(document, ("fly",), (), (Target(id, 0, "fly", "v"),))
        for document, id in ("1a", "1b", "2c")
    ]
    probabilities = system.rank(sentences).probabilities
    np.testing.assert_allclose(
        probabilities[0], softmax(np.add([0, 1], softmax([3, 0]))), rtol=1e-5
    )
    np.testing.assert_allclose(probabilities[2], softmax([0, 1]), rtol=1e-5)


def test_calibration_recovers_the_scale_and_prior_that_made_the_labels():
    rng, task = np.random.default_rng(0), load_task(TaskSettings(train="sample", held_out=0))
    scores = rng.normal(0, 3, (4000, 2))
    seconds = rng.random(4000) < softmax(0.4 * scores - 1.5 * np.log([1, 2]), axis=1)[:, 1]
    dev = [
        Sentence(str(i), ("fly",), (), (Target(str(i), 0, "fly", "v", (f"fly{1 + second}",)),))
        for i, second in enumerate(seconds)
    ]
    system = Given(INVENTORY, Vocabulary(()))
    system.given = {t.id: own for t, own in zip(targets_of(dev), scores, strict=True)}
    calibrate(system, type(task)(INVENTORY, [], {"dev": dev}, [], "", {}))
    assert system.calibration == pytest.approx([0.4, 1.5, 0], rel=0.12)
