"""What every command's output shares."""

import importlib
import io
import logging
import sys
from pathlib import Path

import pytest

from experiments import cli
from wsd_tag.command.columns import aligned
from wsd_tag.errors import WsdError
from wsd_tag.folder import FolderSettings

COMMANDS = [
    path.stem
    for path in sorted(Path(cli.__file__).parent.glob("*.py"))
    if '__name__ == "__main__"' in path.read_text(encoding="utf-8")
]
UNRULY = "a\x1b[2J\x07\x9b\u202eb"
SHOWN = r"a\x1b[2J\x07\x9b\u202eb"


@pytest.fixture
def run(monkeypatch):
    """Runs a command's `main` into pipes, and returns its exit status and both outputs."""
    for package in ("common", "fofe_wsd", "hcan", "experiments", "wsd_tag"):
        logger = logging.getLogger(package)
        monkeypatch.setattr(logger, "handlers", [])
        monkeypatch.setattr(logger, "propagate", logger.propagate)
        monkeypatch.setattr(logger, "level", logger.level)

    def run(main, *argv, encoding="utf-8"):
        out, err = io.TextIOWrapper(io.BytesIO(), encoding), io.StringIO()
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", ["command", *argv])
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            cli.run(main)
        out.flush()
        return stop.value.code, out.buffer.getvalue().decode(encoding), err.getvalue()

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_any_encoding(run, name):
    module = importlib.import_module(f"experiments.{name}")
    main = getattr(module, "main", None) or getattr(module, name)
    for encoding in ("cp1252", "ascii"):
        status, out, _ = run(main, "--help", encoding=encoding)
        assert (status, out.split()[:3]) == (0, sys.modules[main.__module__].__doc__.split()[:3])


def test_output_logs_and_errors_show_controls_as_text(run):
    def main(_):
        print(f"ε\t{UNRULY}\r")
        logging.getLogger("common.any").warning("%s", UNRULY)
        raise WsdError(f"{UNRULY}:\n bad")

    output = f"\\u03b5\t{SHOWN}\\r\n"
    assert run(main, encoding="cp1252") == (1, output, f"{SHOWN}\nerror: {SHOWN}: bad\n")


def test_bytes_reach_a_pipe_as_they_are(run):
    assert run(lambda _: sys.stdout.buffer.write(UNRULY.encode())) == (0, UNRULY, "")


def test_a_table_is_aligned_as_it_is_shown():
    assert aligned([["a\x1b", "1"], ["b\nc", "22"]]) == "a\\x1b   1\nb c    22"


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("utf-16-le", 1), ("cp1252", 2)])
def test_a_flagfile_in_another_encoding_is_refused_by_its_line(tmp_path, encoding, line):
    (tmp_path / "a.cfg").write_text("--seed=1\n# café\n", encoding)
    with pytest.raises(WsdError, match=rf"a\.cfg, line {line}: not UTF-8 .*save it as UTF-8"):
        cli.parse([f"--flagfile={tmp_path}/a.cfg"], "")


@pytest.mark.parametrize("line", ['--model_dir="my run"', "--model_dir 'my run'"])
def test_a_flagfiles_quotes_are_no_part_of_the_value(tmp_path, line):
    (tmp_path / "a.cfg").write_text(line, "utf-8")
    arguments = cli.parse([f"--flagfile={tmp_path}/a.cfg"], "", FolderSettings)
    assert arguments.given == {"model_dir": "my run"}
