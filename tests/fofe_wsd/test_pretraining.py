import dataclasses

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from common.text.overlap import OverlapFilter
from common.text.sources import text_sources
from common.text.spool import token_stream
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


@given(st.sampled_from([70, 333]), st.integers(1, 70), st.integers(1, 3), st.integers(0, 9))
def test_an_epoch_and_the_held_out_blocks_cover_the_text_once(
    tmp_path_factory, size, batch_size, replicas, seed
):
    text = " ".join(f"w{i}" for i in range(size))
    batches, _ = batches_of(tmp_path_factory.mktemp("t"), text, seed, batch_size=batch_size)
    steps = range(batches.steps_per_epoch, 2 * batches.steps_per_epoch)
    parts = [batches.training(step, r, replicas) for step in steps for r in range(replicas)]
    seen = [word for batch in (*parts, *batches.held_out()) for word in targets(batch)]
    assert sorted(seen) == list(range(2, size + 2))


def test_frequent_words_are_skipped_first(tmp_path):
    text = " ".join(f"the w{i}" for i in range(900))
    batches, vocabulary = batches_of(tmp_path, text, batch_size=256, targets_kept=0.5)
    assert targets(batches.training(0)).count(vocabulary.ids(["the"])[0]) < 0.15 * 256


def test_the_loss_is_a_sampled_softmax_and_keras_can_save_the_model(tmp_path):
    batches, vocabulary = batches_of(tmp_path, "a b c a .\nb a d .\n" * 9)
    model = PseudoLanguageModel(ContextEncoder(SETTINGS, len(vocabulary)), len(vocabulary))
    model.build(None)
    rng = np.random.default_rng(0)
    for variable in model.variables:
        variable.assign(rng.normal(size=variable.shape))
    batch = batches.training(batches.steps_per_epoch - 1)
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
    loaded = keras.saving.load_model(
        tmp_path / "m.keras", {"PseudoLanguageModel": PseudoLanguageModel}
    )
    assert float(loaded(batch)["loss"]) == float(model(batch)["loss"])


def test_negatives_come_as_often_as_the_correction_says(tmp_path):
    batches, _ = batches_of(tmp_path, "a a a a b b c " * 30, negatives=50_000)
    batch = batches.training(0)
    draws, corrections = batch["draws"], batch["draws_log_expected"]
    for word in (2, 3, 4):
        assert (draws == word).sum() == pytest.approx(
            np.exp(corrections[draws == word][0]), rel=0.04
        )
