"""What a command may replace."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from common.formats.keys import read_keys
from experiments import predict, reproduce, tables, visualize
from experiments.tabulation import results
from wsd_tag.errors import WsdError

CORPUS = """<corpus><text id="d"><sentence id="d.s"><wf lemma="river" pos="NOUN">river</wf>
<instance id="d.s.t" lemma="bank" pos="NOUN">bank</instance></sentence></text></corpus>"""
GOLD = "d.s.t bank%1:17:01::\n"


@pytest.fixture
def run(fofe, tmp_path, monkeypatch):
    """Runs predict on m.data.xml, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    Path("m.data.xml").write_text(CORPUS)
    shutil.copytree(fofe.reference, "run")
    return lambda *flags: predict.main(["--model_dir=run", "--corpus=m.data.xml", *flags])


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(predict, "load_system", None)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("labelled", [False, True])
def test_no_input_is_replaced_by_any_name(run, no_work, labelled):
    if labelled:
        Path("m.gold.key.txt").write_text(GOLD)
    Path("soft.key").symlink_to("m.gold.key.txt")
    Path("hard.key").hardlink_to("m.data.xml")
    Path("flags.cfg").write_text("--precision=float32")
    before = contents()
    names = ["m.data.xml", "m.gold.key.txt", "run/../m.gold.key.txt", "soft.key", "hard.key"]
    names += ["flags.cfg", "run/weights.npz", "run/answers.key.gz", *Path("run").rglob("*.key.gz")]
    for name in names:
        with pytest.raises(WsdError, match="would overwrite the input"):
            run(f"--output={name}", "--overwrite", "--flagfile=flags.cfg")
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", "d.s.t is the hard one\n"),
        ("other.key", "e.s.t bank%1:17:01::\n"),
        ("gold.key", GOLD),
        ("other.gold.key.txt", None),
        ("other.xml", None),
        ("other_run/answers.key.gz", None),
    ],
)
def test_other_files_need_overwrite(run, name, content):
    shutil.copytree("run", "other_run")
    if content:
        Path(name).write_text(content)
    before = contents()
    with pytest.raises(WsdError, match="add --overwrite"):
        run(f"--output={name}")
    assert contents() == before
    run(f"--output={name}", "--overwrite")
    assert read_keys(Path(name)).keys() == {"d.s.t"}


def test_earlier_answers_are_replaced_through_a_link_and_keep_their_mode(run):
    Path("a.key").write_text("d.s.t stale\n")
    Path("a.key").chmod(0o600)
    Path("link.key").symlink_to("a.key")
    run("--output=link.key")
    assert Path("a.key").read_text().startswith("d.s.t bank%1")
    assert (Path("link.key").is_symlink(), Path("a.key").stat().st_mode & 0o777) == (True, 0o600)


def test_read_only_places_and_folders_are_refused_first(run, no_work):
    Path("a.key").write_text(GOLD)
    Path("a.key").chmod(0o444)
    Path("shut").mkdir(0o555)
    for name, cause in {
        "a.key": "read-only",
        "shut/new/a.key": "read-only",
        "m.data.xml/a.key": "not a folder",
        "shut": "must be a file",
        "new/": "must be a file",
        "/dev/fd/987": "Bad file descriptor",
    }.items():
        with pytest.raises(WsdError, match=cause):
            run(f"--output={name}", "--overwrite")


def test_a_dash_is_standard_output(run, capsys):
    run("--output=-")
    assert capsys.readouterr().out.startswith("d.s.t bank%1")
    assert not Path("-").exists()


def test_dev_stdout_is_appended_to(tmp_path):
    script = "from experiments.outputs import Output; Output('/dev/stdout', '', bool).write(b'new')"
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, cwd=Path(__file__).parents[2])
    assert (tmp_path / "log").read_text() == "old new"


def test_visualize_replaces_only_its_own_files(trainers, tmp_path):
    hcan, fofe = (shutil.copytree(trainers[n].reference, tmp_path / n) for n in ("hcan", "fofe"))
    page = tmp_path / "index.html"
    flags = [f"--model_dir={hcan}", "--corpus=sample_test", "--instance=bank.n.test0"]
    page.write_text("mine")
    with pytest.raises(WsdError, match="add --overwrite"):
        visualize.main([*flags, f"--output={page}"])
    visualize.main([*flags, f"--output={page}", "--overwrite"])
    visualize.main([*flags, f"--output={page}"])
    (fofe / "tensorboard/labels.tsv").write_text("mine")
    with pytest.raises(WsdError, match=r"labels\.tsv: not written by this command"):
        visualize.main([f"--model_dir={fofe}", "--corpus=sample", "--lemma=bank"])
    hcan.chmod(0o555)
    with pytest.raises(WsdError, match="read-only"):
        visualize.main([*flags, "--corpus=absent.xml"])


def test_plots_replace_only_plots(tmp_path):
    (tmp_path / "speed.png").write_text("mine")
    flags = ["--tables=hcan3", f"--plots={tmp_path}"]
    with pytest.raises(WsdError, match=r"speed\.png: exists"):
        tables.main(flags)
    assert os.listdir(tmp_path) == ["speed.png"]
    tables.main([*flags, "--overwrite"])
    tables.main(flags)
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["mfs.json", "mfs.key.gz"])
def test_reproduce_takes_no_other_file_for_a_result(tmp_path, name):
    (tmp_path / name).write_text(json.dumps({"mine": 1}))
    with pytest.raises(WsdError, match=f"{name}: exists"):
        reproduce.main(["--rows=mfs", f"--results={tmp_path}"])


def test_a_result_replaces_only_its_own_answers(tmp_path):
    record = {"name": "mfs", "seed": 0, "command": ""}
    for _ in range(2):
        results.save(tmp_path, "mfs", 0, {"a": ("x",)}, record)
        (tmp_path / "mfs.json").unlink()
    with pytest.raises(WsdError, match="doesn't hold these answers"):
        results.save(tmp_path, "mfs", 0, {"a": ("y",)}, record)
