"""The code in the README and the docs runs as it stands, and their links lead somewhere."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from common.formats.keys import key_bytes
from common.resources import load, store
from experiments import cli, fofe_knn, tables, training
from wsd_tag.records import gold_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "BUILD.md", *sorted(ROOT.glob("docs/*.md"))]
WALKTHROUGH = ROOT / "docs/fine-tuning.md"  # all of its commands are run
# These commands are run. The others need real data or many minutes, so only their flags are read.
QUICK_COMMANDS = {"tag", "predict", "score", "export", "convert"}


class FlagsWereRead(BaseException):
    pass


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8"))


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language) and page != WALKTHROUGH]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Has the files that the docs name, made from the embedded sample."""
    home = tmp_path_factory.mktemp("docs")
    for kind in ("hcan", "fofe"):
        flags = [f"--flagfile={kind}_sample", "--max_steps=2", "--precision=float32"]
        training.train(kind, [*flags, f"--model_dir={home}/runs/{kind}"])
    fofe_knn.build([f"--model_dir={home}/runs/fofe"])
    shutil.copytree(home / "runs/hcan", home / "runs/quickstart/hcan")
    shutil.copy(store.SAMPLE / "test.xml", home / "mine.data.xml")
    gold = gold_of(load.corpus("sample_test").value)
    (home / "mine.gold.key.txt").write_bytes(key_bytes(gold, ""))
    (home / "book.txt").write_text("The river burst its banks.\n")
    return home


@pages_with("python")
def test_python_blocks_run(page, workspace, monkeypatch, request, capsys):
    monkeypatch.chdir(workspace)
    names = {"__name__": "docs"}  # a page's blocks may build on one another
    for block in blocks(page, "python"):
        if "lesk(" in block:
            request.getfixturevalue("real_data")("wordnet")
        if "tfds.load" in block:  # the sample stands in for each corpus
            sample = load.corpus("sample")
            monkeypatch.setattr(load, "corpus", lambda name, sample=sample: sample)
            monkeypatch.setenv("TFDS_DATA_DIR", str(workspace / "tfds"))
        capsys.readouterr()
        exec(compile(block, page.name, "exec"), names)
        printed = capsys.readouterr().out.splitlines()
        promised = re.search(r"(?m)print\(.*\n((?:# .*\n)+)\Z", block)
        if promised:
            assert printed == [line.removeprefix("# ") for line in promised[1].splitlines()]


@pages_with("sh")
def test_commands_run_or_take_their_flags(page, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    run_commands(page)


def test_from_ones_own_labels_to_a_paired_test(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    [block] = blocks(WALKTHROUGH, "python")
    exec(block, {})
    run_commands(WALKTHROUGH)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["mine_test.jsonl", "sample_test"] in lines
    assert any("gain" in line and "p" in line for line in lines)
    ours, tuned = (np.load(f"runs/{name}/weights.npz") for name in ("ours", "tuned"))
    kernel, table = "model/lstm/forward_kernel", "model/output/mixtures/table"
    assert 0 < np.abs(ours[kernel] - tuned[kernel]).max() < 0.01
    assert len(tuned[table]) == len(ours[table]) + 1


def run_commands(page):
    targets = re.search(r"(?m)^\.PHONY: (.*)", (ROOT / "Makefile").read_text())[1].split()
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            line = re.sub(r"^(\w+=\w+ )+", "", line).replace("wsd-tag", "python -m experiments.tag")
            words = shlex.split(line.partition(" > ")[0], comments=True)
            if words[:1] == ["make"]:
                assert words[1] in targets
            elif words[:2] == ["python", "-m"] and words[2].startswith("experiments."):
                run_or_read(words[2].removeprefix("experiments."), words[3:], page == WALKTHROUGH)


def run_or_read(name, argv, is_quick):
    module = importlib.import_module(f"experiments.{name}")
    main = getattr(module, "main", None) or getattr(module, name)
    if is_quick or name in QUICK_COMMANDS:
        main(argv)
        return
    parse = cli.parse

    def parse_and_stop(*args, **kwargs):
        parse(*args, **kwargs)
        raise FlagsWereRead

    with pytest.MonkeyPatch.context() as patch, pytest.raises(FlagsWereRead):
        patch.setattr(cli, "parse", parse_and_stop)
        main(argv)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_page_on_speed_has_the_stored_benchmarks_tables(capsys):
    tables.main(["--tables=ratios,rates", "--format=markdown"])
    printed = capsys.readouterr().out
    assert "hcan_train_vs_torch_equal" in printed
    assert printed in (ROOT / "docs/speed.md").read_text("utf-8")
