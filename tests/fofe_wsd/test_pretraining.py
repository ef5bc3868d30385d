import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logsumexp

from common.text.overlap import OverlapFilter
from common.text.sources import text_sources
from common.text.spool import token_stream
from common.training.batching import Share
from fofe_wsd.paper.batches import TextBatches, frequent_words
from fofe_wsd.paper.model import ContextEncoder, PseudoLanguageModel
from fofe_wsd.paper.settings import FofeSettings
from wsd_tag.vocabulary import Vocabulary

SETTINGS = FofeSettings(embedding_size=5, window=4, hidden_sizes=(7,), batch_size=24, negatives=9)


def batches_of(folder, text, seed=0, **changes):
    (folder / "text.txt").write_text(text)
    stream = token_stream(text_sources([str(folder / "text.txt")], None), OverlapFilter([]))
    vocabulary = Vocabulary(frequent_words(stream, 1000))
    settings = dataclasses.replace(SETTINGS, **changes)
    return TextBatches(stream, vocabulary, len(vocabulary), settings, seed), vocabulary


def targets(batch):
    return batch["labels"][batch["real"]].tolist()


def batches_at(batches, steps, share=None):
    numbers = tf.data.Dataset.from_tensor_slices(np.int64(steps))
    return list(batches.training(numbers, share or Share()).as_numpy_iterator())


def numbered(size):
    return " ".join(f"w{i}" for i in range(size))


@pytest.mark.parametrize(
    ("size", "batch_size", "replicas"), [(70, 1, 2), (70, 64, 3), (333, 35, 2), (333, 24, 1)]
)
def test_an_epoch_and_the_held_out_blocks_cover_the_text_once(tmp_path, size, batch_size, replicas):
    batches, _ = batches_of(tmp_path, numbered(size), seed=size, batch_size=batch_size)
    steps = range(batches.steps_per_epoch, 2 * batches.steps_per_epoch)
    parts = list(batches.held_out().as_numpy_iterator())
    for replica in range(replicas):
        parts += batches_at(batches, steps, Share(replica, replicas))
    assert sorted(word for batch in parts for word in targets(batch)) == list(range(2, size + 2))


@pytest.mark.parametrize("kept", [1, 0.5])
def test_every_target_has_the_context_that_a_plain_loop_finds(tmp_path, kept):
    words = iter(numbered(200).split())
    lengths = np.random.default_rng(0).integers(1, 12, 17)
    lines = [[next(words) for _ in range(length)] for length in lengths]
    batches, vocabulary = batches_of(tmp_path, "\n".join(map(" ".join, lines)), targets_kept=kept)
    expected = {}
    for line in map(vocabulary.ids, lines):
        for at, word in enumerate(line):
            expected[word] = line[max(0, at - 4) : at + 5]

    seen = 0
    for batch in batches_at(batches, range(batches.steps_per_epoch)):
        assert np.array_equal(batch["first"], batch["last"])
        for number in np.flatnonzero(batch["real"]):
            row, at = number // 8, batch["first"].flat[number]
            tokens, sentences = batch["tokens"][row], batch["sentences"][row]
            context = [tokens[i] for i in range(at - 4, at + 5) if sentences[i] == sentences[at]]
            assert (batch["labels"][number], context) == (tokens[at], expected[tokens[at]])
            seen += 1
    assert seen >= kept * (lengths.sum() - 16)


def test_a_batch_depends_only_on_its_step_and_seed_and_replicas_share_it_out(tmp_path):
    batches, _ = batches_of(tmp_path, numbered(400), targets_kept=0.5)
    whole, next_epochs, again = batches_at(batches, [3, 3 + batches.steps_per_epoch, 3])
    np.testing.assert_equal(whole, again)
    [other_seeds] = batches_at(batches_of(tmp_path, numbered(400), 1, targets_kept=0.5)[0], [3])
    for other in (next_epochs, other_seeds):
        for name in ("tokens", "first", "draws"):
            assert not np.array_equal(whole[name], other[name])
    halves = [batches_at(batches, [3], Share(replica, 2))[0] for replica in range(2)]
    assert targets(halves[0]) + targets(halves[1]) == targets(whole)
    assert np.array_equal(halves[1]["draws"], whole["draws"])
    for name in ("tokens", "labels"):  # padding reads no other word
        assert set(np.concatenate([half[name] for half in halves]).flat) == set(whole[name].flat)


def test_frequent_words_are_skipped_as_often_as_in_a_plain_loop(tmp_path):
    text = " ".join(f"the w{i}" for i in range(896))
    batches, vocabulary = batches_of(tmp_path, text, batch_size=256, targets_kept=0.5)
    chosen = [word for batch in batches_at(batches, range(60)) for word in targets(batch)]
    appeal = np.sqrt(1e-4 * 1792 / np.tile([896, 1], 32))
    rng = np.random.default_rng(0)
    is_the = [np.argsort(rng.random(64) / appeal)[:32] % 2 == 0 for _ in range(2000)]
    share = chosen.count(vocabulary.ids(["the"])[0]) / len(chosen)
    assert share == pytest.approx(np.mean(is_the), rel=0.15)
    assert share < 0.15


def test_the_loss_is_a_sampled_softmax_and_keras_can_save_the_model(tmp_path):
    batches, vocabulary = batches_of(tmp_path, "a b c a .\nb a d .\n" * 9)
    model = PseudoLanguageModel(ContextEncoder(SETTINGS, len(vocabulary)), len(vocabulary))
    model.build(None)
    rng = np.random.default_rng(0)
    for variable in model.variables:
        variable.assign(rng.normal(size=variable.shape))
    [batch] = batches_at(batches, [batches.steps_per_epoch - 1])
    assert not batch["real"].all()
    ids, contexts = np.r_[batch["labels"], batch["draws"]], model.encoder(batch).numpy()
    logits = contexts @ model.word_vectors.table.numpy()[ids].T
    logits += model.word_biases.table.numpy()[ids, 0]
    logits -= np.r_[batch["labels_log_expected"], batch["draws_log_expected"]]
    expected = 0
    for i in np.flatnonzero(batch["real"]):
        rivals = [j for j in range(24, 24 + 9) if ids[j] != ids[i]]
        expected += logsumexp(logits[i, [i, *rivals]]) - logits[i, i]
    assert float(model(batch)["loss"]) == pytest.approx(expected, rel=1e-5)

    model.save(tmp_path / "m.keras")
    loaded = keras.saving.load_model(tmp_path / "m.keras")
    assert float(loaded(batch)["loss"]) == float(model(batch)["loss"])


def test_negatives_come_as_often_as_the_correction_says(tmp_path):
    batches, _ = batches_of(tmp_path, "a a a a b b c " * 30, negatives=50_000)
    [batch] = batches_at(batches, [0])
    draws, corrections = batch["draws"], batch["draws_log_expected"]
    for word in (2, 3, 4):
        assert (draws == word).sum() == pytest.approx(
            np.exp(corrections[draws == word][0]), rel=0.04
        )
    chances = np.array([0.5, 120.5, 60.5, 30.5]) ** 0.75
    assert np.bincount(draws)[1:] / 50_000 == pytest.approx(chances / chances.sum(), abs=0.01)
