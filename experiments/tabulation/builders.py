"""The content of each table."""

import collections
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.corpora.task import HELD_OUT
from common.formats.keys import read_keys
from common.resources import load, store
from common.scoring import DEVELOPMENT_SET, SET_NAMES, subsets
from experiments.departures import BASE, STUDIES, result_name
from experiments.tabulation import quoted
from experiments.tabulation.render import Table
from experiments.tabulation.results import Result, read_record, read_results
from experiments.tabulation.statistics import RESAMPLES, interval, paired_p_value
from wsd_tag.records import POS_NAMES, key_pos

_CELLS = "Each cell is our F1, then in brackets the paper's (quoted); - is not run here. "
_SEEDS = "With several seeds, ours is their mean. "
_PAIRS = (
    ("hcan", "ims_emb"),
    ("hcan", "bilstm"),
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


def counts_table() -> Table:
    rows = [["", *POS_NAMES.values()]]
    for name, theirs in quoted.COUNTS.items():
        ours = None
        if name == "semcor" and store.is_prepared(name):
            ours = collections.Counter(store.record(name)["instances"])
        elif name != "semcor" and store.has_evaluation():
            gold = read_keys(store.evaluation_file(name, "gold.key.txt"))
            ours = collections.Counter(key_pos(senses[0]) for senses in gold.values())
        cells = [
            f"{ours[p] if ours else '-'} ({n})" for p, n in zip(POS_NAMES, theirs, strict=True)
        ]
        rows.append([SET_NAMES.get(name, "SemCor"), *cells])
    note = "Our count, then in brackets the paper's (quoted); - is data that isn't prepared."
    return Table("HCAN paper, Table 2: instances by part of speech", rows, note)


class Scoreboard:
    """Tables of the results in `folder`. Without the evaluation sets, only quoted figures show."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        here = store.has_evaluation()
        self.gold = read_keys(store.evaluation_file("ALL", "gold.key.txt")) if here else {}
        self.results = read_results(folder, self.gold) if here else {}
        self.masks = {
            name: np.array([id in part for id in self.gold], bool)
            for name, part in subsets(self.gold).items()
        }

    def systems(self) -> Table:
        rows = self._beside(quoted.SYSTEMS, quoted.HCAN_COLUMNS)
        rows[0].append("Filtered")
        for row, (_, name, _) in zip(rows[1:], quoted.SYSTEMS, strict=True):
            wanted = name in self.results and "can" in str(name) and store.is_prepared("semcor")
            row.append(f"{self._filtered(self.results[str(name)]):.1f}" if wanted else "")
        note = (
            "Test4 is the paper's All, and the parts of speech are Test4's. The paper's MFS leaves "
            "unseen words unanswered; every system of ours answers every instance. Filtered is "
            "not comparable with other work: it is F1 on Test4 without the answers to instances "
            "whose word is in SemCor but whose sense is not, as the authors' earlier system scored."
        )
        return Table("HCAN paper, Table 3: systems", rows, _CELLS + _SEEDS + note)

    def ablations(self) -> Table:
        rows = self._beside(quoted.ABLATIONS, quoted.HCAN_COLUMNS)
        rows[0] += ["Change", "p"]
        for row, (_, name, theirs) in zip(rows[1:], quoted.ABLATIONS, strict=True):
            cells = ["", ""]
            if name != "hcan" and {name, "hcan"} <= self.results.keys():
                part, full = (self.credit(n, "Test4") for n in (str(name), "hcan"))
                change, printed = part.mean() - full.mean(), (theirs[-1] or 0) - quoted.HCAN[-1]
                cells = [f"{change:+.1f} ({printed:+.1f})", f"{paired_p_value(part, full):.3f}"]
            row += cells
        note = (
            "Change is from the full model on Test4, and p is a paired bootstrap over instances. "
            "It leaves out the variation between seeds, which the table of intervals shows."
        )
        return Table("HCAN paper, Table 4: ablations", rows, _CELLS + _SEEDS + note)

    def language_models(self) -> Table:
        rows = self._beside(quoted.LANGUAGE_MODELS, quoted.FOFE_COLUMNS)
        rows[0] += ["Our tokens", "Our minutes"]
        for row, (_, name, _) in zip(rows[1:], quoted.LANGUAGE_MODELS, strict=True):
            record = self.results[name].record if name in self.results else {}
            known = "tokens" in record
            row += [f"{record['tokens']:,}", f"{record['seconds'] / 60:.0f}"] if known else ["", ""]
        note = (
            "The paper trained from scratch on 0.8B words, for 3 days (FOFE) and 2 weeks (LSTM); "
            "pretrained vectors are our departure. Its SE2 may be another edition, as IMS has 62.5 "
            "there and 70.9 in the HCAN paper, so a higher SE2 figure is no win."
        )
        return Table("FOFE paper, Table 1: language models", rows, _CELLS + _SEEDS + note)

    def encoders(self) -> Table:
        rows = [["", "Tokens", "Seconds a pass", "Held-out loss", "SE7", "SE2", "SE13", "Test4"]]
        for name in ("fofe_scratch", "lstm_scratch"):
            record = self.results[name].record if name in self.results else {}
            if "pretraining_seconds" in record:
                seconds = record["pretraining_seconds"] / record["settings"]["epochs"]
                cells = [f"{record['tokens']:,}", f"{seconds:.0f}", f"{record['dev']['loss']:.3f}"]
                scores = [f"{self.credit(name, column).mean():.1f}" for column in rows[0][4:]]
                rows.append([name, *cells, *scores])
        note = (
            "The loss is the sampled softmax's, on the same held-out targets and draws. The time "
            "includes one development evaluation. The paper has 3 days for FOFE and 2 weeks for "
            "the LSTM (quoted)."
        )
        return Table("FOFE against the LSTM, in one pipeline", rows, note)

    def pairs(self) -> Table:
        rows = [["", "Difference", "p"]]
        for pair in _PAIRS:
            if set(pair) <= self.results.keys():
                one, other = (self.credit(name, "Test4") for name in pair)
                cells = [f"{one.mean() - other.mean():+.1f}", f"{paired_p_value(one, other):.3f}"]
                rows.append([" against ".join(pair), *cells])
        return Table("Paired tests on Test4", rows, "p is a paired bootstrap over instances.")

    def departures(self, model: str) -> Table:
        study = STUDIES[model]
        base = self.folder / result_name(model, BASE)
        runs = {
            f"none, seed {record['seed']}": record
            for record in map(read_record, sorted(base.parent.glob(f"{base.name}.*json")))
        }
        for name, (_, flags) in study.undone.items():
            runs[flags] = read_record(self.folder / f"{result_name(model, name)}.json")
        rows = [["Further flags", "Held-out F1", "SE7 F1", "Loss"]]
        for label, record in runs.items():
            if record:
                dev = record["dev"]
                scores = [f"{dev[f'f1_{part}']:.1f}" for part in (HELD_OUT, DEVELOPMENT_SET)]
                rows.append([label, *scores, f"{dev['loss']:.3f}"])
        note = f"Each run is {study.command} with {' '.join(study.base)} --test=none, and seed 0."
        return Table(f"{model.upper()}: each departure undone", rows, note)

    def intervals(self) -> Table:
        columns = ("SE2", "SE3", "SE13", "SE15", "Test4", "ALL")
        rows = [["", *columns, "Test4 by seed"]]
        for name, result in self.results.items():
            credits = [self.credit(name, column) for column in columns]
            cells = ["{:.1f} [{:.1f}, {:.1f}]".format(c.mean(), *interval(c)) for c in credits]
            seeds = result.credit[:, self.masks["Test4"]].mean(axis=1)
            rows.append([name, *cells, " ".join(f"{f1:.1f}" for f1 in seeds)])
        note = (
            f"Percentile intervals from {RESAMPLES:,} resamples of the instances. ALL includes SE7."
        )
        return Table("F1 with 95% intervals", rows, _SEEDS + note)

    def splits(self) -> Table:
        rows = [["", "Most frequent sense", "Rarer senses", "Unseen words"]]
        if self.results and store.is_prepared("semcor"):
            kinds = self._kinds[self.masks["Test4"]]
            parts = [
                kinds == "frequent",
                np.isin(kinds, ["rarer", "new sense"]),
                kinds == "new word",
            ]
            rows.append(["Instances", *(str(part.sum()) for part in parts)])
            for name in self.results:
                credit = self.credit(name, "Test4")
                rows.append([name, *(f"{credit[part].mean():.1f}" for part in parts)])
        note = "Frequencies are SemCor's, with ties going to WordNet's earlier sense."
        return Table("F1 on Test4 by kind of instance", rows, _SEEDS + note)

    def credit(self, name: str, column: str) -> np.ndarray:
        return self.results[name].credit[:, self.masks[column]].mean(axis=0)

    def _beside(self, systems: Sequence[quoted.Row], columns: Sequence[str]) -> list[list[str]]:
        rows = [["", *(column.removeprefix("Test4 ") for column in columns)]]
        for label, name, figures in systems:
            result = self.results.get(name or "")
            if name is None:
                label += " (quoted)"
            elif result and result.record.get("unconverged"):
                label += " (unconverged)"
            rows.append([label])
            for column, theirs in zip(columns, figures or [None] * len(columns), strict=True):
                ours = f"{self.credit(str(name), column).mean():.1f}" if result else "-"
                rows[-1].append(f"{ours} ({theirs:.1f})" if theirs else ours)
        return rows

    def _filtered(self, result: Result) -> float:
        answered = self.masks["Test4"] & (self._kinds != "new sense")
        right = result.credit[:, answered].mean(axis=0).sum()
        return 2 * right / (answered.sum() + self.masks["Test4"].sum())

    @functools.cached_property
    def _kinds(self) -> np.ndarray:
        """How SemCor knows each instance: frequent, rarer, new sense or new word."""
        counts, inventory = load.semcor_sense_counts(), load.inventory("wordnet").value
        kinds = []
        for senses in self.gold.values():
            keys = inventory.candidates(senses[0].rpartition("%")[0], key_pos(senses[0]))
            seen = [key for key in keys if key in counts]
            if not seen:
                kinds.append("new word")
            elif max(seen, key=counts.__getitem__) in senses:
                kinds.append("frequent")
            else:
                kinds.append("rarer" if set(seen) & set(senses) else "new sense")
        return np.array(kinds)
