import pytest

from common.errors import WsdError
from common.resources import store
from experiments import score

TEST = store.SAMPLE / "test.xml"


def test_score(tmp_path, capsys):
    (tmp_path / "a.key").write_text("bank.n.test0 bank%1:14:00::\nbank.n.test1 bank%1:14:00::\n")
    score.main([str(TEST), str(tmp_path / "a.key")])
    assert capsys.readouterr().out.splitlines()[1].split() == [
        "ALL",
        "50.0",
        "8.3",
        "14.3",
        "2",
        "12",
    ]
    with pytest.raises(WsdError, match="none of its ids"):
        score.main([str(store.SAMPLE / "dev.xml"), str(tmp_path / "a.key")])
