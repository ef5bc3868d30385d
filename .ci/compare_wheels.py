"""Checks that the two wheels hold the same tagger, and all of it.

python compare_wheels.py LIGHT_WHEEL FULL_WHEEL CLEAN_SOURCE_TREE
"""

import sys
import zipfile
from pathlib import Path

ONLY_FOR_BUILDING = {"wsd_tag/LICENSE", "wsd_tag/README.md", "wsd_tag/pyproject.toml"}


def check(wheel: Path, source: Path) -> None:
    files = [path for path in (source / "wsd_tag").rglob("*") if path.is_file()]
    expected = {path.relative_to(source).as_posix() for path in files} - ONLY_FOR_BUILDING
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    found = {name for name in names if name.startswith("wsd_tag/")}
    assert found == expected, (wheel.name, found ^ expected)
    licences = {Path(name).name for name in names if ".dist-info/licenses/" in name}
    assert licences == {"LICENSE", "NOTICE"}, (wheel.name, licences)
    assert not {"common/__init__.py", "experiments/__init__.py"} & set(names)
    assert wheel.stat().st_size < 100e6, wheel.name  # the limit of PyPI


if __name__ == "__main__":
    light, full, source = map(Path, sys.argv[1:])
    check(light, source)
    check(full, source)
    versions = {wheel.name.split("-")[1] for wheel in (light, full)}
    assert len(versions) == 1, versions
