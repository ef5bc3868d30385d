"""The papers' own tables, with our figures beside theirs."""

import collections
from collections.abc import Sequence

from common.formats.keys import read_keys
from common.resources import store
from common.scoring import SET_NAMES
from experiments.contest.bootstrap import paired_p_value
from experiments.contest.familiarity import Familiarity
from experiments.tabulation import quoted
from experiments.tabulation.render import Table
from experiments.tabulation.scoreboard import SEEDS_NOTE, Scoreboard
from wsd_tag.records import POS_NAMES, key_pos

_CELLS_NOTE = (
    "Each cell is our F1, then in brackets the paper's (quoted); - is not run here. " + SEEDS_NOTE
)


def counts_table() -> Table:
    lines = [["", *POS_NAMES.values()]]
    for corpus, printed_counts in quoted.COUNTS.items():
        ours = _instances_by_pos(corpus)
        line = [SET_NAMES.get(corpus, "SemCor")]
        for pos, printed in zip(POS_NAMES, printed_counts, strict=True):
            line.append(f"{ours[pos] if ours else '-'} ({printed})")
        lines.append(line)
    note = "Our count, then in brackets the paper's (quoted); - is data that isn't prepared."
    return Table("HCAN paper, Table 2: instances by part of speech", lines, note)


def _instances_by_pos(corpus: str) -> collections.Counter[str] | None:
    if corpus == "semcor" and store.is_prepared(corpus):
        return collections.Counter(store.record(corpus)["instances"])
    if corpus != "semcor" and store.has_evaluation():
        gold = read_keys(store.evaluation_file(corpus, "gold.key.txt"))
        return collections.Counter(key_pos(senses[0]) for senses in gold.values())
    return None


def systems_table(board: Scoreboard) -> Table:
    lines = [[*_header(quoted.HCAN_COLUMNS), "Filtered"]]
    for system in quoted.SYSTEMS:
        name = system.result or ""
        is_can_or_hcan = name.startswith(("can_", "hcan"))
        filtered = ""
        if is_can_or_hcan and name in board.results and store.is_prepared("semcor"):
            filtered = f"{_filtered_f1(board, name):.1f}"
        lines.append([*_beside(board, system, quoted.HCAN_COLUMNS), filtered])
    note = (
        "Test4 is the paper's All, and the parts of speech are Test4's. The paper's MFS leaves "
        "unseen words unanswered; every system of ours answers every instance. Filtered is "
        "not comparable with other work: it is F1 on Test4 without the answers to instances "
        "whose word is in SemCor but whose sense is not, as the authors' earlier system scored."
    )
    return Table("HCAN paper, Table 3: systems", lines, _CELLS_NOTE + note)


def _filtered_f1(board: Scoreboard, name: str) -> float:
    is_answered = board.familiarity[board.masks["Test4"]] != Familiarity.NEW_SENSE
    right = board.credit(name, "Test4")[is_answered].sum()
    return 2 * right / (is_answered.sum() + len(is_answered))


def ablations_table(board: Scoreboard) -> Table:
    lines = [[*_header(quoted.HCAN_COLUMNS), "Change", "p"]]
    for system in quoted.ABLATIONS:
        name = system.result or ""
        comparison = ["", ""]
        if name != "hcan" and name in board.results and "hcan" in board.results:
            ablated, full = board.credit(name, "Test4"), board.credit("hcan", "Test4")
            change = ablated.mean() - full.mean()
            printed_change = (system.figures[-1] or 0) - quoted.HCAN[-1]
            p_value = paired_p_value(ablated, full)
            comparison = [f"{change:+.1f} ({printed_change:+.1f})", f"{p_value:.3f}"]
        lines.append([*_beside(board, system, quoted.HCAN_COLUMNS), *comparison])
    note = (
        "Change is from the full model on Test4, and p is a paired bootstrap over instances. "
        "It leaves out the variation between seeds, which the table of intervals shows."
    )
    return Table("HCAN paper, Table 4: ablations", lines, _CELLS_NOTE + note)


def language_models_table(board: Scoreboard) -> Table:
    lines = [[*_header(quoted.FOFE_COLUMNS), "Our tokens", "Our minutes"]]
    for system in quoted.LANGUAGE_MODELS:
        record = board.record(system.result)
        cost = ["", ""]
        if "tokens" in record:
            cost = [f"{record['tokens']:,}", f"{record['seconds'] / 60:.0f}"]
        lines.append([*_beside(board, system, quoted.FOFE_COLUMNS), *cost])
    note = (
        "The paper trained from scratch on 0.8B words, for 3 days (FOFE) and 2 weeks (LSTM); "
        "pretrained vectors are our departure. Its SE2 may be another edition, as IMS has 62.5 "
        "there and 70.9 in the HCAN paper, so a higher SE2 figure is no win."
    )
    return Table("FOFE paper, Table 1: language models", lines, _CELLS_NOTE + note)


def _header(subsets: Sequence[str]) -> list[str]:
    return ["", *(subset.removeprefix("Test4 ") for subset in subsets)]


def _beside(board: Scoreboard, system: quoted.Printed, subsets: Sequence[str]) -> list[str]:
    """The system's label, and for each subset our F1 and the paper's."""
    label = system.label
    if system.result is None:
        label += " (quoted)"
    line = [label]
    for subset, printed in zip(subsets, system.figures or [None] * len(subsets), strict=True):
        ours = f"{board.f1(system.result, subset):.1f}" if system.result in board.results else "-"
        line.append(f"{ours} ({printed:.1f})" if printed else ours)
    return line
