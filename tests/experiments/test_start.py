"""--init_from and --seeds."""

import json
import shutil
import statistics

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from common.formats import json_lines
from common.resources import load
from experiments import fofe_knn, hcan_train, training
from hcan.paper.trained_words import TrainedWords
from wsd_tag.errors import WsdError
from wsd_tag.loading import load_system

NO_STEPS = ["--max_steps=0", "--precision=float32"]
TEST = load.corpus("sample_test").value


def corpus(path, lemma, sentences=None):
    """The sample's sentences about one word."""
    sentences = sentences or load.corpus("sample").value
    own = [sentence for sentence in sentences if sentence.targets[0].lemma == lemma]
    path.write_bytes(b"".join(json_lines.written(own)))
    return path


def probabilities(folder):
    return load_system(folder, "float32").rank(TEST).probabilities


def test_hcan_keeps_all_that_the_earlier_run_knew(trainers, tmp_path):
    source = trainers["hcan"].reference
    flags = [f"--train={corpus(tmp_path / 'a.jsonl', 'bass')}", "--held_out=0", *NO_STEPS]
    hcan_train.train([f"--init_from={source}", f"--model_dir={tmp_path}/run", *flags])
    np.testing.assert_allclose(probabilities(tmp_path / "run"), probabilities(source), atol=1e-6)
    manifest = json.loads((tmp_path / "run/run.json").read_text())
    assert (tmp_path / "run" / manifest["settings"]["init_from"]).samefile(source)
    assert manifest["data"]["init_from"]["source"] == f"the run {source.name}"
    assert manifest["settings"]["lstm_size"] == 8


def test_table_rows_follow_their_senses_into_another_inventory(tmp_path):
    vectors = load.vectors("sample", 12).value

    def words(*lemmas, earlier=None):
        files = [str(corpus(tmp_path / f"{lemma}.jsonl", lemma)) for lemma in lemmas]
        flags = ["--inventory=labels", "--test=none", "--held_out=0", "--dev=sample_dev"]
        arguments = training.arguments_of("hcan", [f"--train={','.join(files)}", *flags])
        task = training.load_task(arguments.settings(training.TaskSettings))
        return TrainedWords.of_task(task, vectors, 3, True, earlier)[0]

    old = words("bank")
    new = words("bass", "bank", earlier=old)
    rows = new.rows_in(old)
    assert rows.entries.tolist() == [0, -1, 1]
    moved = [old.inventory.keys[row - 1] if row > 0 else None for row in rows.senses[1:]]
    assert moved == [key if key.startswith("bank") else None for key in new.inventory.keys]
    assert new.counts[1] == 2 * old.counts[0]
    # New words are centred as the earlier ones were.
    shifts = vectors.table(new.vocabulary.words)[2:] - new.vectors[2:]
    assert len(new.vocabulary) > len(old.vocabulary) and np.ptp(shifts, axis=0).max() < 0.01


def test_fofe_keeps_its_encoder_on_other_text(fofe, tmp_path):
    (tmp_path / "a.txt").write_text("Zebras graze by the river bank in the dry season. " * 30)
    flags = [f"--init_from={fofe.reference}", f"--text={tmp_path}/a.txt", *NO_STEPS]
    fofe.train(tmp_path / "run", *flags)
    fofe_knn.build([f"--model_dir={tmp_path}/run"])
    np.testing.assert_allclose(probabilities(tmp_path / "run"), probabilities(fofe.reference))
    # The earlier run's text still counts.
    seen = corpus(tmp_path / "seen.jsonl", "bank")
    with pytest.raises(WsdError, match=r"--test: .* was pre-trained on its text"):
        fofe_knn.build([f"--model_dir={tmp_path}/run", f"--test={seen}"])


def test_an_ensemble_keeps_its_members_weights(encoders, tmp_path):
    member = tmp_path / "one.cfg"
    flags = [f"--{name}={encoders['roberta']}" for name in ("encoder", "gloss_encoder")]
    member.write_text("\n".join(["--flagfile=accurate_sample", "--epochs=1", *flags]))
    flags = ["--model=ensemble", f"--members={member}", "--precision=float32", "--held_out=0"]
    hcan_train.train([*flags, "--train=sample", f"--model_dir={tmp_path}/old"])
    flags += [f"--train={corpus(tmp_path / 'a.jsonl', 'bass')}", f"--init_from={tmp_path}/old"]
    hcan_train.train([*flags, "--max_steps=0", f"--model_dir={tmp_path}/new"])
    np.testing.assert_allclose(*(probabilities(tmp_path / n) for n in ("old", "new")), atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--lstm_size=9"], "--lstm_size=9: doesn't fit the weights of .* has --lstm_size=8"),
        (["--model=can_s"], "--model=can_s: doesn't fit"),
        (["--model=gas"], "holds a run of hcan, not gas"),
        (["--vectors={other}"], "--vectors: doesn't fit .*the embedded sample"),
        (["--test={seen}"], "--test: .* was trained on its text, .* or --test=none"),
        (["--dev=sample_dev,{seen}"], "--dev: .* was trained on its text"),
        (["--held_out=0.4"], "--held_out: .* was trained on its text, .* or --held_out=0"),
        (["--init_from="], "--init_from is required"),
    ],
)
def test_a_run_that_does_not_fit_is_refused(trainers, tmp_path, flags, cause):
    (tmp_path / "other.txt").write_text("bank" + " 1" * 12)
    files = {"seen": corpus(tmp_path / "seen.jsonl", "bank"), "other": tmp_path / "other.txt"}
    flags = [f"--init_from={trainers['hcan'].reference}", *(f.format(**files) for f in flags)]
    with pytest.raises(WsdError, match=cause):
        hcan_train.train(["--train=sample", f"--model_dir={tmp_path}/run", *flags])
    assert not (tmp_path / "run/run.json").exists()


def test_the_guard_sees_through_a_chain_of_runs(trainers, tmp_path):
    first = shutil.copytree(trainers["hcan"].reference, tmp_path / "first")
    flags = [f"--train={corpus(tmp_path / 'a.jsonl', 'bass')}", "--held_out=0", *NO_STEPS]
    hcan_train.train([f"--init_from={first}", f"--model_dir={tmp_path}/second", *flags])
    flags += [f"--init_from={tmp_path}/second", f"--model_dir={tmp_path}/third"]
    flags += [f"--test={corpus(tmp_path / 'seen.jsonl', 'bank')}"]
    with pytest.raises(WsdError, match="was trained on its text"):
        hcan_train.train(flags)
    shutil.rmtree(first)
    with pytest.raises(WsdError, match="--test: can't be checked"):
        hcan_train.train(flags)


def test_seeds_with_several_test_sets(fofe, tmp_path, capsys):
    tests = [corpus(tmp_path / f"{lemma}.jsonl", lemma, TEST) for lemma in ("bank", "bass")]
    flags = ["--seeds=3,1", f"--test={tests[0]},{tests[1]}"]
    fofe.module.main(fofe.argv(tmp_path, "--max_steps=0", *flags))
    capsys.readouterr()
    fofe_knn.main([f"--model_dir={tmp_path}", "--seeds=3,1"])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert lines.count(["bank.jsonl", "bass.jsonl"]) == 2

    scores = []
    for seed in (3, 1):
        folder = tmp_path / f"seed{seed}"
        assert json.loads((folder / "run.json").read_text())["settings"]["seed"] == seed
        [result] = folder.glob("classifiers/*/result.json")
        scores.append(json.loads(result.read_text())["test"]["bass.jsonl"]["f1"])
        events = EventAccumulator(str(folder / "tensorboard")).Reload()
        [event] = events.Tensors("final_f1/test_bass.jsonl")
        assert make_ndarray(event.tensor_proto) == pytest.approx(scores[-1])
        assert events.PluginTagToContent("hparams")
    figures = [*scores, statistics.mean(scores), statistics.stdev(scores)]
    assert lines[-1] == ["test", "bass.jsonl", *(f"{figure:.1f}" for figure in figures)]
