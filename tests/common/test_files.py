import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.files import clear_drafts, files_under, fingerprint, list_fingerprint, staged

KILLED_WHILE_WRITING = """
import os, pathlib, signal, sys
from common.files import staged
with staged(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_hidden_files_and_folders_are_skipped(tmp_path):
    root = tmp_path / ".cache" / "a[1]"
    for name in ("b.xml", "a/z.xml", "a.xml", ".x.xml", ".ipynb_checkpoints/b.xml", "a/.git/c/d"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    assert files_under(root) == [root / "a/z.xml", root / "a.xml", root / "b.xml"]


def test_a_killed_writers_draft_is_cleared_but_no_live_one_and_no_users(tmp_path):
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / "dead.txt"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    [dead] = tmp_path.iterdir()
    (tmp_path / ".partial-notes").mkdir()
    with staged(tmp_path / "live.txt") as draft:
        draft.write_text("whole")
        assert not dead.exists()
        clear_drafts(tmp_path)
    assert sorted(os.listdir(tmp_path)) == [".partial-notes", "live.txt"]
    assert (tmp_path / "live.txt").read_text() == "whole"


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "a") as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


@given(st.lists(st.tuples(st.text(), st.lists(st.integers()))))
def test_a_lists_fingerprint_is_the_same_item_by_item(items):
    assert list_fingerprint(items) == fingerprint(items)
