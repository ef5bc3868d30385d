"""The tables that the papers don't have: tests, intervals, splits and short studies."""

import numpy as np

from common.corpora.task import HELD_OUT
from common.resources import store
from common.scoring import DEVELOPMENT_SET
from experiments import training
from experiments.contest.bootstrap import RESAMPLES, interval, paired_p_value
from experiments.contest.familiarity import Familiarity
from experiments.departures import BASE, STUDIES, result_name
from experiments.tabulation.render import Table
from experiments.tabulation.results import read_record
from experiments.tabulation.scoreboard import SEEDS_NOTE, Scoreboard

_PAIRS = (
    ("hcan", "ims_emb"),
    ("hcan", "bilstm"),
    *(("hcan", name) for name in ("bilstm_att_lex", "bilstm_att_lex_pos")),
    *(("hcan", name) for name in ("gas_linear", "gas_concatenation")),
    *(("hcan", name) for name in ("gas_ext_linear", "gas_ext_concatenation")),
    ("hcan", "can_s"),
    ("can_s", "can_w"),
    ("fofe_knn", "fofe_untrained"),
    ("fofe_knn", "fofe_centroid"),
    ("fofe_scratch", "lstm_scratch"),
    ("fast", "hcan"),
    ("accurate_base", "fast"),
    ("accurate_large", "accurate_base"),
    ("accurate", "accurate_base"),
)


def encoders_table(board: Scoreboard) -> Table:
    subsets = ("SE7", "SE2", "SE13", "Test4")
    lines = [["", "Tokens", "Seconds a pass", "Held-out loss", *subsets]]
    for name in ("fofe_scratch", "lstm_scratch"):
        record = board.record(name)
        if "pretraining_seconds" in record:
            seconds = record["pretraining_seconds"] / record["settings"]["epochs"]
            cost = [f"{record['tokens']:,}", f"{seconds:.0f}"]
            scores = [f"{board.f1(name, subset):.1f}" for subset in subsets]
            lines.append([name, *cost, f"{record['dev']['loss']:.3f}", *scores])
    note = (
        "The loss is the sampled softmax's, on the same held-out targets and draws. The time "
        "includes one development evaluation. The paper has 3 days for FOFE and 2 weeks for "
        "the LSTM (quoted)."
    )
    return Table("FOFE against the LSTM, in one pipeline", lines, note)


def pairs_table(board: Scoreboard) -> Table:
    lines = [["", "Difference", "p"]]
    for one, other in _PAIRS:
        if one in board.results and other in board.results:
            difference = board.f1(one, "Test4") - board.f1(other, "Test4")
            p_value = paired_p_value(board.credit(one, "Test4"), board.credit(other, "Test4"))
            lines.append([f"{one} against {other}", f"{difference:+.1f}", f"{p_value:.3f}"])
    return Table("Paired tests on Test4", lines, "p is a paired bootstrap over instances.")


def departures_table(board: Scoreboard, model: str) -> Table:
    study = STUDIES[model]
    base = board.folder / result_name(model, BASE)
    records = {}
    for path in sorted(base.parent.glob(f"{base.name}.*json")):
        record = read_record(path)
        records[f"none, seed {record['seed']}"] = record
    for name, (_, flags) in study.undone.items():
        records[flags] = read_record(board.folder / f"{result_name(model, name)}.json")

    lines = [["Further flags", "Held-out F1", "SE7 F1", "Loss"]]
    for label, record in records.items():
        if record:
            dev = record["dev"]
            scores = [f"{dev[f'f1_{part}']:.1f}" for part in (HELD_OUT, DEVELOPMENT_SET)]
            lines.append([label, *scores, f"{dev['loss']:.3f}"])
    command = training.command_of(model)
    note = f"Each run is {command} with {' '.join(study.base)} --test=none, and seed 0."
    return Table(f"{model.upper()}: each departure undone", lines, note)


def intervals_table(board: Scoreboard) -> Table:
    subsets = ("SE2", "SE3", "SE13", "SE15", "Test4", "ALL")
    lines = [["", *subsets, "Test4 by seed"]]
    for name, result in board.results.items():
        line = [name]
        for subset in subsets:
            low, high = interval(board.credit(name, subset))
            line.append(f"{board.f1(name, subset):.1f} [{low:.1f}, {high:.1f}]")
        f1_by_seed = result.credit[:, board.masks["Test4"]].mean(axis=1)
        lines.append([*line, " ".join(f"{f1:.1f}" for f1 in f1_by_seed)])
    note = f"Percentile intervals from {RESAMPLES:,} resamples of the instances. ALL includes SE7."
    return Table("F1 with 95% intervals", lines, SEEDS_NOTE + note)


def splits_table(board: Scoreboard) -> Table:
    lines = [["", "Most frequent sense", "Rarer senses", "Unseen words"]]
    if board.results and store.is_prepared("semcor"):
        familiarity = board.familiarity[board.masks["Test4"]]
        masks = [
            familiarity == Familiarity.MOST_FREQUENT,
            np.isin(familiarity, [Familiarity.RARER, Familiarity.NEW_SENSE]),
            familiarity == Familiarity.NEW_WORD,
        ]
        lines.append(["Instances", *(str(mask.sum()) for mask in masks)])
        for name in board.results:
            credit = board.credit(name, "Test4")
            lines.append([name, *(f"{credit[mask].mean():.1f}" for mask in masks)])
    note = "Frequencies are SemCor's, with ties going to WordNet's earlier sense."
    return Table("F1 on Test4 by kind of instance", lines, SEEDS_NOTE + note)
