from pathlib import Path

import pytest

from common.runs.kind import Kind
from experiments import export, training
from wsd_tag.errors import WsdError


class Stub(Kind):
    def export(self, folder, path):
        (Path(path) / "variables").mkdir(parents=True)
        (Path(path) / "variables/data").write_text("weights")


def test_only_an_earlier_export_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "kind_named", Stub)
    manifest = '{"format_version": 2, "model": "stub", "settings": {}, "data": {}}'
    (tmp_path / "run.json").write_text(manifest)
    output = tmp_path / "saved[1]"
    flags = [f"--model_dir={tmp_path}", f"--output={output}"]
    export.main(flags)
    (output / "variables/data").write_text("older weights")
    export.main(flags)
    assert (output / "variables/data").read_text() == "weights"

    (output / "variables/.notes").write_text("mine")
    for taken, cause in (
        (output, ".notes"),
        (tmp_path, "holds"),
        (tmp_path / "run.json", "folder"),
    ):
        with pytest.raises(WsdError, match=cause):
            export.main([flags[0], f"--output={taken}"])
    assert (output / "variables/.notes").read_text() == "mine"
