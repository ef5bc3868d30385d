import json
import ntpath
import os
import shutil
import zipfile

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorflow.tsl.profiler.protobuf.xplane_pb2 import XSpace

from common.corpora.task import TaskSettings
from common.resources import store
from common.training.folder import RunFolder
from experiments import cli, fofe_knn, fofe_pretrain, hcan_train, predict, training
from experiments.benchmarks.shell import COMMANDS
from fofe_wsd.paper.settings import ClassifierSettings, FofeSettings
from hcan.paper.settings import HcanSettings
from wsd_tag.errors import WsdError

TEST = store.SAMPLE / "test.xml"


def test_predict_says_only_how_many_answers_it_wrote(fofe, command, tmp_path):
    flags = f"--model_dir={fofe.reference}", f"--corpus={TEST}", f"--output={tmp_path}/a.key"
    status, _, err = command("predict", *flags)
    assert (status, err) == (0, f"{tmp_path}/a.key: 12 answers\n")


def test_tensorboard_has_losses_f1_throughput_and_settings(trainer):
    events = EventAccumulator(str(trainer.reference / "tensorboard")).Reload()
    tags = {"train/loss", "train/examples_per_second", "dev/f1", "_hparams_/session_start_info"}
    assert tags <= set(events.Tags()["tensors"])


def test_profile_steps_writes_a_trace_of_those_steps(fofe, tmp_path):
    fofe.train(tmp_path, "--profile_steps=3,5")
    [trace] = tmp_path.glob("tensorboard/plugins/profile/*/*.xplane.pb")
    steps = []
    for plane in XSpace.FromString(trace.read_bytes()).planes:
        stats = [stat for line in plane.lines for event in line.events for stat in event.stats]
        steps += [
            s.int64_value for s in stats if plane.stat_metadata[s.metadata_id].name == "step_num"
        ]
    assert sorted(steps) == [3, 4, 5]
    fofe.assert_matches(tmp_path)


def test_steps_beyond_the_run_cannot_be_profiled(fofe, tmp_path):
    with pytest.raises(WsdError, match="--profile_steps=3,4: the run has only 2 steps"):
        fofe.train(tmp_path, "--profile_steps=3,4", "--max_steps=2")


def test_own_files_with_own_labels(trainer, tmp_path):
    folder, run = tmp_path / "own files", tmp_path / "run"
    folder.mkdir()
    for name in ("train.xml", "test.xml"):
        (folder / name).write_text((store.SAMPLE / name).read_text().replace("%", "-"))
    flags = [f"--{role}={folder}/{role}.xml" for role in ("train", "test")]
    vectors = shutil.copy(store.SAMPLE / "vectors.txt", folder)
    result = trainer.train(run, *flags, f"--vectors={vectors}", "--held_out=0.1", "--epochs=1")
    if trainer.model == "fofe":
        result = fofe_knn.build([f"--model_dir={run}"])[0]
    assert result["test"]["ALL"]["answered"] == 11  # nothing is known of "plant"
    assert not any(str(tmp_path) in path.read_text() for path in run.rglob("*.json"))
    for path in run.rglob("*.npz"):
        with zipfile.ZipFile(path) as archive:
            assert not any(b"'|O'" in archive.read(name)[:128] for name in archive.namelist())


def test_each_set_of_classifiers_is_kept(fofe, tmp_path):
    run = shutil.copytree(fofe.reference, tmp_path / "run")
    for kind, k in (("centroid", 1), ("linear", 1), ("knn", 3)):
        fofe_knn.build([f"--model_dir={run}", "--flagfile=fofe_sample", f"--classifier={kind}"])
        assert predict.load_system(str(run)).classifiers.k == k
    assert len(list(run.glob("classifiers/*/result.json"))) == 3


def test_the_papers_fofe_model_takes_steps(tmp_path):
    (tmp_path / "text.txt").write_text("The bank lent money to the band .\n" * 20)
    flags = ["--flagfile=fofe_paper", "--train=sample", f"--text={tmp_path}/text.txt"]
    flags += ["--batch_size=32", "--max_steps=2", f"--model_dir={tmp_path}/run"]
    assert fofe_pretrain.train(flags)[0]["training"]["examples"] >= 32


def test_the_paper_flagfiles_hold_no_departure():
    hcan = training.arguments_of("hcan", ["--flagfile=hcan_paper"])
    fofe = training.arguments_of("fofe", ["--flagfile=fofe_paper"])
    for arguments, kind in ((hcan, HcanSettings), (fofe, FofeSettings), (fofe, ClassifierSettings)):
        assert arguments.settings(kind) == kind()


@pytest.mark.parametrize("size", ["sample", "quick", "cpu", "paper"])
def test_bundled_flagfiles_are_found_from_anywhere(size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("hcan", "fofe"):
        spellings = f"{name}_{size}", f"{name}_{size}.cfg", f"experiments/configs/{name}_{size}.cfg"
        given = [training.arguments_of(name, ["--flagfile", s]).given for s in spellings]
        assert given[0] and given[0] == given[1] == given[2]


def test_flagfiles_as_people_write_them(tmp_path):
    (tmp_path / "base.cfg").write_text("--lstm_size=3\n--distance_bias\n")
    (tmp_path / "a.cfg").write_bytes(
        b"\xef\xbb\xbf--flagfile=base.cfg\r\n\r\n --dropout = 0.25 # why\r\n"
    )
    given = cli.parse([f"--flagfile={tmp_path}/a.cfg", "--lstm_size=4"], "", HcanSettings).given
    assert given == {"lstm_size": 4, "distance_bias": True, "dropout": 0.25}


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--dropout=1", "--dropout=1.0: must be below 1"),
        ("--learning_rate=nan", "must be a finite number"),
        ("--epochs=many", "--epochs=many"),
        ("--modle=hcan", "Unknown command line flag 'modle'.*the kind of model is hcan"),
        ("--ablation=all", "must be one of none, "),
        ("--instances_per_lemma=99", "at most --batch_size=12"),
        ("--flagfile=absent", "no such flagfile"),
        ("--embedding_size=50", "vectors.txt: the vectors have 12 dimensions"),
        ("--train=semcor", "not prepared; run python -m experiments.prepare_data"),
        ("--strategy=tpu", "needs --tpu"),
        ("--profile_steps=5", "--profile_steps=5: must be two steps"),
        ("--profile_steps=0,5", "must be two steps"),
        ("--profile_steps=5,4", "must be two steps"),
        ("--profile_steps=a,b", "must be two steps"),
        ("stray", "got stray"),
    ],
)
def test_impossible_flags_stop_before_anything_is_written(tmp_path, flag, cause):
    with pytest.raises(WsdError, match=cause):
        hcan_train.main(["--flagfile=hcan_sample", f"--model_dir={tmp_path}/run", flag])
    assert not (tmp_path / "run").exists()


def test_a_mended_input_may_use_the_same_folder(fofe, tmp_path):
    text = tmp_path / "text.txt"
    text.write_bytes(b"caf\xe9")
    with pytest.raises(WsdError, match="not UTF-8"):
        fofe.train(tmp_path / "run", f"--text={text}")
    text.write_text("The bank by the café . " * 30, encoding="utf-8")
    assert fofe.train(tmp_path / "run", f"--text={text}")["tokens"] == 180


def test_missing_and_damaged_run_folders(trainer, tmp_path):
    with pytest.raises(WsdError, match="no such folder"):
        predict.load_system(str(tmp_path / "absent"))
    with pytest.raises(WsdError, match="not a run folder"):
        predict.load_system(str(tmp_path))
    run = shutil.copytree(trainer.reference, tmp_path / "run")
    for path in [run / "run.json", *run.rglob("current.json"), *run.rglob("*.npz")]:
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], b"{}", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(WsdError, match=rf"{path.name}|no classifiers"):
                predict.load_system(str(run))
        path.write_bytes(whole)
    manifest = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps({**manifest, "format_version": 99}))
    with pytest.raises(WsdError, match="needs a newer"):
        predict.load_system(str(run))


def test_a_finished_read_only_folder_prints_its_scores(trainer, tmp_path, capsys):
    run = shutil.copytree(trainer.reference, tmp_path / "run")
    (run / ".lock").unlink()
    for path in (run, *run.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    before = {path: path.stat().st_mtime_ns for path in (run, *run.rglob("*"))}
    trainer.module.main(trainer.argv(run))
    if trainer.model == "fofe":
        fofe_knn.main([f"--model_dir={run}"])
        assert fofe_knn.build([f"--model_dir={run}", "--k=2"])[0]["settings"]["k"] == 2
    assert "Test (sample_test)" in capsys.readouterr().out
    assert {path: path.stat().st_mtime_ns for path in (run, *run.rglob("*"))} == before


def test_another_array_file_in_a_files_place_is_one_line(trainers, trainer, tmp_path):
    run = shutil.copytree(trainer.reference, tmp_path / "run")
    other = trainers["hcan" if trainer.model == "fofe" else "fofe"].reference
    for path in run.rglob("*.npz"):
        whole = path.read_bytes()
        for stranger in ("weights.npz", "vocabulary.npz"):
            shutil.copy(other / stranger, path)
            with pytest.raises(WsdError, match=path.name):
                predict.load_system(str(run))
        path.write_bytes(whole)


@pytest.mark.parametrize("name", ["weights.npz", "compact.npz", "classifiers", "result.json"])
def test_a_new_run_takes_no_folder_in_which_it_would_replace_a_file(fofe, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(WsdError, match=f"holds {name} but no run.json"):
        fofe.train(tmp_path)
    assert os.listdir(tmp_path) == [name]


def test_data_on_another_drive_is_stored_by_its_whole_path(tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/data", "D:/run"))
    folder = RunFolder(tmp_path)
    stored = folder.stored_values([TaskSettings(test=(str(TEST),))])
    assert [*map(folder.located, stored["test"])] == [str(TEST.resolve())]


NO_TENSORFLOW = "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_needs_no_tensorflow(command, name):
    status, out, _ = command(name, "--help", prelude=NO_TENSORFLOW)
    assert (status, f"python -m experiments.{name}" in out) == (0, True)


def test_bad_input_is_one_line_and_needs_no_tensorflow(command, tmp_path):
    (tmp_path / "cut.xml").write_bytes(TEST.read_bytes()[:300])
    flags = "--flagfile=hcan_sample", f"--train={tmp_path}/cut.xml", f"--model_dir={tmp_path}/run"
    status, out, err = command("hcan_train", *flags, prelude=NO_TENSORFLOW)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert err.startswith(f"error: {tmp_path}/cut.xml: damaged")
