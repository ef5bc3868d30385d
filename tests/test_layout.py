"""Rules of the layout. Those on who imports whom are import-linter's, in pyproject.toml."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("package", ["common", "fofe_wsd", "hcan", "wsd_tag"])
def test_only_commands_talk_and_nothing_is_unpickled(package):
    for path in (ROOT / package).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
        assert "pickle" not in modules, path
        if not path.is_relative_to(ROOT / "wsd_tag/command"):
            names = {node.id for node in nodes if isinstance(node, ast.Name)}
            assert not names & {"print", "exit", "SystemExit"}, path


def test_the_model_packages_and_the_shipped_tagger_load_no_training_code():
    script = """if True:
        import sys, fofe_wsd, hcan
        fofe_wsd.load().tag("a bank")
        print(*{"common", "experiments", "keras", "scipy", "tensorflow"} & {*sys.modules})
    """
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "\n"


def test_the_two_distributions_agree():
    assert (ROOT / "wsd_tag/LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    light = tomllib.loads((ROOT / "wsd_tag/pyproject.toml").read_text(encoding="utf-8"))
    full = (ROOT / "setup.py").read_text(encoding="utf-8")
    for requirement in light["project"]["dependencies"]:
        assert re.search(rf'"{re.escape(requirement)}[",]', full), requirement
