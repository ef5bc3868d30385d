import json

import numpy as np
import pytest
from scipy import stats

from common.corpora.task import TaskSettings, load_task
from common.formats.keys import read_keys
from common.lexicon.tags import universal_tag
from common.resources import load, store
from common.scoring import breakdown, score
from experiments import reproduce, tables
from experiments.baselines.frequency import FrequentSense
from experiments.baselines.ims import Ims
from experiments.baselines.lesk import Lesk
from experiments.contest.bootstrap import interval, paired_p_value
from experiments.departures import STUDIES
from experiments.recipes import RECIPES, Recipe
from experiments.tabulation import plots, quoted, render, results, speeds
from experiments.tabulation.our_tables import departures_table, splits_table
from experiments.tabulation.paper_tables import counts_table, systems_table
from experiments.tabulation.scoreboard import Scoreboard
from wsd_tag.records import gold_of


def test_table_2_matches_the_paper(real_data):
    real_data("semcor", "evaluation")
    cells = [cell.split() for row in counts_table().lines[1:] for cell in row[1:]]
    assert len(cells) == 24
    assert all(f"({ours})" == theirs for ours, theirs in cells)


def test_without_data_only_quoted_figures_show(capsys):
    tables.main([])
    assert "- (87002)" in capsys.readouterr().out


def test_tables_agree_with_the_scorer_on_the_published_results(real_data):
    real_data("semcor", "evaluation")
    board, gold = (
        Scoreboard(results.PUBLISHED),
        read_keys(store.evaluation_file("ALL", "gold.key.txt")),
    )
    assert "first_sense" in board.results
    for row, (_, name, _) in zip(systems_table(board).lines[1:], quoted.SYSTEMS, strict=True):
        seeds = [
            breakdown(gold, read_keys(path)) for path in results.PUBLISHED.glob(f"{name}.*key.gz")
        ]
        for cell, column in zip(row[1:], quoted.HCAN_COLUMNS, strict=False):
            assert cell.split()[0] == (
                f"{np.mean([s[column].f1 for s in seeds]):.1f}" if seeds else "-"
            )
    splits = {row[0]: row[1:] for row in splits_table(board).lines}
    assert sum(map(int, splits["Instances"])) == 6798
    assert splits["mfs"][:2] == ["100.0", "0.0"]


def test_plots_and_further_tables_show_the_published_results(real_data, tmp_path, capsys):
    real_data("semcor", "evaluation")
    board = Scoreboard(results.PUBLISHED)
    gold, marks = board.gold, plots.speed(board).axes[0].texts
    f1 = score(gold, read_keys(results.PUBLISHED / "ims.key.gz")).f1
    assert next(m.xy[1] for m in marks if m.get_text() == "ims") == pytest.approx(f1)
    assert {"fast", "accurate", "pywsd", "nltk.wsd.lesk"} <= {m.get_text() for m in marks}
    assert ["ims", f"{f1:.1f}"] in [row[:2] for row in speeds.speeds_table(board).lines]
    assert len(plots.text_size(board).axes[0].lines[0].get_xdata()) == 3
    for model, study in STUDIES.items():
        assert len(departures_table(board, model).lines) == 1 + 3 + len(study.undone)
    tables.main(["--tables=encoders", f"--plots={tmp_path}"])
    assert "lstm_scratch" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"speed.png", "text_size.png"}


def test_a_development_row_has_a_record_and_no_answers(tmp_path, monkeypatch):
    row = Recipe("fofe", 1, ("--flagfile=fofe_sample", "--encoder=lstm", "--test=none"))
    monkeypatch.setitem(RECIPES, "lstm_scratch", row._replace(flags=(*row.flags, "--max_steps=8")))
    monkeypatch.setattr(store, "evaluation_file", lambda name: None)
    reproduce.main(["--rows=lstm_scratch", f"--results={tmp_path}/out", f"--runs={tmp_path}/runs"])
    [path] = (tmp_path / "out").iterdir()
    record = json.loads(path.read_text())
    assert (record["test_configurations"], record["step"]) == (0, 8)
    assert 0 < record["dev"]["loss"] < 10


def test_statistics_agree_with_scipy():
    rng = np.random.default_rng(0)
    ours = (rng.random(3000) < 0.7) * 100.0
    theirs = np.where(rng.random(3000) < 0.1, (rng.random(3000) < 0.65) * 100.0, ours)
    expected = stats.binomtest(int(ours.sum() / 100), 3000).proportion_ci()
    assert interval(ours) == pytest.approx((100 * expected.low, 100 * expected.high), abs=0.15)
    assert paired_p_value(ours, theirs) == pytest.approx(
        stats.ttest_rel(ours, theirs).pvalue, abs=0.03
    )
    assert paired_p_value(ours, ours) == 1


def test_names_stay_text():
    table = render.Table("T", [["", "F1"], ["<b>a|b_c&\\d", "1"]], "")
    assert r"| \<b\>a\|b_c\&\\d | 1 |" in render.markdown(table)
    assert r"$<$b$>$a$|$b\_c\&\textbackslash{}d & 1 \\" in render.latex(table)


def test_baselines_beat_the_first_sense_where_the_context_decides():
    task, vectors = (
        load_task(TaskSettings(train="sample", held_out=0)),
        load.vectors("sample", 12).value,
    )
    sentences, known = task.test + task.all_dev, (task.inventory, task.train)

    def f1(system):
        result = score(gold_of(sentences), system.predict(sentences))
        assert result.answered == result.instances
        return result.f1

    assert f1(FrequentSense(task.inventory)) == pytest.approx(100 * 13 / 23)
    assert f1(Ims(*known)) > 60
    assert min(f1(Lesk(*known, vectors)), f1(Ims(*known, vectors, vector_scale=1))) > 80


def test_most_frequent_sense_follows_the_training_counts():
    task = load_task(TaskSettings(train="sample", held_out=0))
    rivers = [s for s in task.train if s.targets[0].senses == ("bank%1:17:01::",)]
    assert FrequentSense(task.inventory, rivers).predict(task.test)["bank.n.test0"] == (
        "bank%1:17:01::",
    )


def test_both_tag_sets_meet():
    assert [*map(universal_tag, ["NNS", "NOUN", "MD", "", ".", "``"])] == [
        "NOUN",
        "NOUN",
        "VERB",
        ".",
        ".",
        ".",
    ]


def test_reproduce_records_a_row_and_then_skips_it(tmp_path, monkeypatch, capsys):
    row = Recipe("fofe", 7, ("--flagfile=fofe_sample",), (0, 1), ("--classifier=centroid",))
    monkeypatch.setitem(RECIPES, "fofe_knn", row)
    monkeypatch.setenv("WSD_EVAL_DIR", str(tmp_path))
    monkeypatch.setattr(store, "has_evaluation", lambda: False)
    flags = ["--rows=fofe_knn", f"--results={tmp_path}/out", f"--runs={tmp_path}/runs"]
    reproduce.main(flags)
    assert capsys.readouterr().out.startswith("2 of 2 runs are left: about 14 minutes")
    record = json.loads((tmp_path / "out/fofe_knn.seed1.json").read_text())
    assert (record["settings"]["seed"], record["settings"]["classifier"]) == (1, "centroid")
    assert len(read_keys(tmp_path / "out/fofe_knn.key.gz")) == 12
    reproduce.main(flags)
    assert capsys.readouterr().out.startswith("0 of 2 runs")
