"""Writes a run's model as a TensorFlow SavedModel, which needs none of this package's code.

python -m experiments.export --model_dir=runs/hcan --output=saved/hcan

It takes a run of FOFE, whose context encoder it writes, or of HCAN. docs/keras.md has the inputs
and outputs of each.
"""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

from common.files import require_writable, staged
from common.startup import load_tensorflow
from common.training.folder import RunFolder
from experiments import cli, training
from wsd_tag.errors import WsdError
from wsd_tag.folder import FolderSettings
from wsd_tag.settings import Settings, setting

log = logging.getLogger("experiments.export")
_RECORD = "assets.extra/exported.txt"  # lists the files that this command wrote


@dataclasses.dataclass(frozen=True)
class ExportSettings(Settings):
    output: str = setting("", "The folder to write: a new one, an empty one, or an earlier export.")


def _names_in(folder: Path) -> set[str]:
    """Of every file at any depth, hidden ones too."""
    paths = (path for path in folder.rglob("*") if not path.is_dir(follow_symlinks=False))
    return {path.relative_to(folder).as_posix() for path in paths}


def _require_replaceable(output: Path) -> None:
    """A folder is replaced whole, so it may hold nothing that this command didn't write."""
    require_writable(output)
    require_writable(output.parent)
    record = output / _RECORD
    ours = {_RECORD, *record.read_text("utf-8").splitlines()} if record.exists() else set()
    others = sorted(_names_in(output) - ours)
    if others:
        raise WsdError(
            f"{output}: holds {others[0]}, which is no part of an export; choose another folder"
        )


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, FolderSettings, ExportSettings)
    run = RunFolder(arguments.required("model_dir"), writable=False)
    output = Path(arguments.required("output")).expanduser().resolve()
    kind = training.kind_named(run.manifest()["model"])
    _require_replaceable(output)

    load_tensorflow()
    with staged(output) as draft:
        kind.export(run, str(draft))
        names = "".join(f"{name}\n" for name in sorted(_names_in(draft)))
        (draft / _RECORD).parent.mkdir(exist_ok=True)
        (draft / _RECORD).write_text(names, "utf-8")
        _require_replaceable(output)  # again, as a file may have appeared during the work
    log.info("%s: written", output)


if __name__ == "__main__":
    cli.run(main)
