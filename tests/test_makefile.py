"""How `make` sets up its environment, with small scripts in place of uv and the system's tools."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
VERSION = (ROOT / ".python-version").read_text().strip()
# It records each call, and makes an environment whose Python prints its version.
UV = f"""
[ "$1" = --version ] && exit
echo "$1" >>calls
if [ "$1" = venv ]; then
  rm -rf .venv && mkdir -p .venv/bin && touch .venv/pyvenv.cfg
  echo 'echo {VERSION}' >.venv/bin/python && chmod +x .venv/bin/python
fi
"""
pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def clone(tmp_path):
    for name in ("Makefile", ".python-version", "setup.py", "constraints.txt"):
        shutil.copy2(ROOT / name, tmp_path)
    write_script(tmp_path / "tools/uv", UV)
    return tmp_path


def install(clone, system="Linux", machine="x86_64", bits=64, libc="glibc 2.36", macos="15.1"):
    """Returns the error output, which is empty on success, and the uv commands that ran."""
    tools, calls = clone / "tools", clone / "calls"
    write_script(tools / "uname", f'[ "$1" = -s ] && echo {system} || echo {machine}')
    write_script(tools / "getconf", f'[ "$1" = LONG_BIT ] && echo {bits} || echo {libc}')
    write_script(tools / "sw_vers", f"echo {macos}")
    calls.write_text("")
    environment = {"PATH": f"{tools}{os.pathsep}{os.defpath}"}
    command = [shutil.which("make"), "install"]
    done = subprocess.run(command, cwd=clone, env=environment, capture_output=True, text=True)
    errors = [line for line in done.stderr.splitlines() if not line.startswith("make: ")]
    assert bool(done.returncode) == bool(errors), done.stderr
    return errors, calls.read_text().split()


@pytest.mark.parametrize(
    "platform", [{}, {"machine": "aarch64"}, {"system": "Darwin", "machine": "arm64"}]
)
def test_a_supported_platform_installs_once(clone, platform):
    assert install(clone, **platform) == ([], ["venv", "pip"])
    assert install(clone, **platform) == ([], [])


@pytest.mark.parametrize(
    ("platform", "cause"),
    [
        ({"system": "Darwin"}, "Darwin x86_64"),
        ({"system": "Darwin", "machine": "arm64", "macos": "11.7"}, "macOS 11.7"),
        ({"machine": "aarch64", "bits": 32}, "32-bit"),
        ({"libc": ""}, "no glibc"),
        ({"libc": "glibc 2.17"}, "glibc 2.17"),
        ({"system": "MINGW64_NT-10.0"}, "BUILD.md"),
    ],
)
def test_an_unsupported_platform_is_one_line_and_installs_nothing(clone, platform, cause):
    [line], calls = install(clone, **platform)
    assert cause in line
    assert calls == []


@pytest.mark.parametrize("python", ["echo 3.11", "exit 1"])
def test_an_environment_of_another_or_a_lost_python_is_rebuilt(clone, python):
    install(clone)
    write_script(clone / ".venv/bin/python", python)
    assert install(clone) == ([], ["venv", "pip"])


def test_a_folder_that_is_no_environment_is_kept(clone):
    write_script(clone / ".venv/mine", "")
    [line], calls = install(clone)
    assert "not a virtual environment" in line
    assert calls == []
