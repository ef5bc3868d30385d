"""How each published result is made."""

from typing import NamedTuple

from experiments.departures import BASE, STUDIES, result_name
from hcan.ensemble.settings import member_path
from hcan.paper.settings import ABLATIONS

_HCAN, _FOFE = "--flagfile=hcan_cpu", "--flagfile=fofe_cpu"
_SEEDS = (0, 1, 2)


class Row(NamedTuple):
    command: str  # baseline, hcan_train, fast_train, or fofe_pretrain, which fofe_knn follows
    minutes: float  # for one seed on two cores
    flags: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    knn_flags: tuple[str, ...] = ()
    shares: str = ""  # its run folder, if that is another row's, or lies within one
    teacher: str = ""  # the row whose model labels its text
    unconverged: bool = False  # cut short of its paper's stopping rule


# For the plot: the same model on other amounts of text, by --max_tokens.
TEXT_SIZES = {"fofe_knn": {"fofe_knn_1m": 1_000_000, "fofe_knn_3m": 3_000_000}}

ROWS = {
    "first_sense": Row("baseline", 0.1),
    "mfs": Row("baseline", 0.1),
    "lesk": Row("baseline", 0.2),
    "ims": Row("baseline", 0.3),
    "ims_emb": Row("baseline", 0.5),
    "hcan": Row("hcan_train", 5, (_HCAN,), _SEEDS),
    "hcan_as_printed": Row(
        "hcan_train",
        8,
        ("--flagfile=hcan_paper", "--max_steps=1500", "--eval_steps=500"),
        unconverged=True,
    ),
    "bilstm": Row("hcan_train", 2, (_HCAN, "--model=bilstm")),
    "can_w": Row("hcan_train", 1, (_HCAN, "--model=can_w")),
    "can_s": Row("hcan_train", 4, (_HCAN, "--model=can_s")),
    **{
        f"hcan_{name}": Row("hcan_train", 5, (_HCAN, f"--ablation={name}"))
        for name in ABLATIONS[1:]
    },
    "fofe_knn": Row("fofe_pretrain", 10, (_FOFE,), _SEEDS),
    "fofe_centroid": Row(
        "fofe_pretrain",
        0.5,
        (_FOFE,),
        knn_flags=("--classifier=centroid", "--nodiscriminant"),
        shares="fofe_knn",
    ),
    "fofe_untrained": Row("fofe_pretrain", 1, (_FOFE, "--max_steps=0")),
}
ROWS["fofe_scratch"] = Row("fofe_pretrain", 1.5, ("--flagfile=fofe_scratch",))
ROWS["lstm_scratch"] = Row("fofe_pretrain", 6, ("--flagfile=lstm_scratch",))
for _model, _sizes in TEXT_SIZES.items():
    for _name, _tokens in _sizes.items():
        ROWS[_name] = Row("fofe_pretrain", 2, (*ROWS[_model].flags, f"--max_tokens={_tokens}"))
for _name, _time in (("accurate_base", 50), ("accurate_large", 73)):
    _home = f"accurate/{member_path(_name)}"
    ROWS[_name] = Row("hcan_train", _time, (f"--flagfile={_name}",), shares=_home)
ROWS["accurate"] = Row("hcan_train", 4, ("--flagfile=accurate_cpu",))
ROWS["fast"] = Row("fast_train", 57, ("--flagfile=fast_cpu",), teacher="accurate_base")


def folder_name(name: str) -> str:
    """Where a row's seed 0 trains, among the run folders."""
    return ROWS[name].shares or name


def with_parts(name: str) -> list[str]:
    """A row, after its members and its teacher."""
    members = [part for part, row in ROWS.items() if row.shares.startswith(f"{name}/")]
    return [part for part in (*members, ROWS[name].teacher, name) if part]


DEPARTURES = {}
for _model, _study in STUDIES.items():
    _base = (*_study.base, "--test=none")
    DEPARTURES[result_name(_model, BASE)] = Row(_study.command, 1.2, _base, _SEEDS)
    for _name, (_minutes, _flags) in _study.undone.items():
        DEPARTURES[result_name(_model, _name)] = Row(
            _study.command, _minutes, (*_base, *_flags.split())
        )
