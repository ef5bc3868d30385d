from experiments import quickstart


def test_quickstart_without_data_says_so(tmp_path, capsys, data_dir):
    quickstart.main(["--sources=none", f"--runs={tmp_path}"])
    out = capsys.readouterr().out
    assert "mean nothing" in out and "experiments.prepare_data" in out
    rows = {line.split("  ")[0] for line in out.splitlines()}
    assert {"WordNet first sense", "FOFE + kNN", "HCAN"} <= rows
