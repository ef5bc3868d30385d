"""How each published result is made."""

from typing import NamedTuple

from hcan.settings import ABLATIONS

_HCAN, _FOFE = "--flagfile=hcan_cpu", "--flagfile=fofe_cpu"
_SEEDS = (0, 1, 2)


class Row(NamedTuple):
    command: str  # baseline, hcan_train, or fofe_pretrain, which fofe_knn follows
    minutes: float  # for one seed on two cores
    flags: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    knn_flags: tuple[str, ...] = ()
    shares: str = ""  # the row whose run folder it uses


ROWS = {
    "first_sense": Row("baseline", 0.1),
    "mfs": Row("baseline", 0.1),
    "lesk": Row("baseline", 0.2),
    "ims": Row("baseline", 0.3),
    "ims_emb": Row("baseline", 0.5),
    "hcan": Row("hcan_train", 5, (_HCAN,), _SEEDS),
    "can_w": Row("hcan_train", 2, (_HCAN, "--model=can_w")),
    "can_s": Row("hcan_train", 4, (_HCAN, "--model=can_s")),
    **{
        f"hcan_{name}": Row("hcan_train", 5, (_HCAN, f"--ablation={name}"))
        for name in ABLATIONS[1:]
    },
    "fofe_knn": Row("fofe_pretrain", 3, (_FOFE,), _SEEDS),
    "fofe_centroid": Row(
        "fofe_pretrain", 0.5, (_FOFE,), knn_flags=("--classifier=centroid",), shares="fofe_knn"
    ),
    "fofe_untrained": Row("fofe_pretrain", 1, (_FOFE, "--max_steps=0")),
}
