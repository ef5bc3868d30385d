import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "common": {"fofe_wsd", "hcan", "experiments"},
    "fofe_wsd": {"hcan", "experiments"},
    "hcan": {"fofe_wsd", "experiments"},
}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way_and_only_experiments_talks(package):
    for path in (ROOT / package).rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
        roots = {module.partition(".")[0] for module in modules}
        assert not roots & {*FORBIDDEN[package], "pickle"}, path
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        assert not names & {"print", "exit", "SystemExit"}, path
