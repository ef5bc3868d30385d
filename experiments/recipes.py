"""How each published result is made."""

from typing import NamedTuple

from experiments.departures import BASE, STUDIES, result_name
from hcan.ensemble.settings import member_path
from hcan.paper.settings import ABLATIONS

BASELINE = "baseline"  # in place of a kind, for the systems of `experiments.baselines`
_HCAN, _FOFE = "--flagfile=hcan_cpu", "--flagfile=fofe_cpu"
_GAS, _MULTITASK = "--flagfile=gas_cpu", "--flagfile=multitask_cpu"
_THREE_SEEDS = (0, 1, 2)


class Recipe(NamedTuple):
    kind: str  # its name in `wsd_tag.kinds`, or `BASELINE`
    minutes: float  # for one seed on two cores
    flags: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    knn_flags: tuple[str, ...] = ()  # for fofe_knn, which follows FOFE's pre-training
    folder: str = ""  # its run folder, if that is another result's, or lies within one
    teacher: str = ""  # the result whose model labels its text


# For the plot: the same model on other amounts of text, by --max_tokens.
TEXT_SIZES = {"fofe_knn": {"fofe_knn_1m": 1_000_000, "fofe_knn_3m": 3_000_000}}


def _member(name: str, minutes: float) -> Recipe:
    folder = f"accurate/{member_path(name)}"
    return Recipe("accurate", minutes, (f"--flagfile={name}",), folder=folder)


RECIPES = {
    "first_sense": Recipe(BASELINE, 0.1),
    "mfs": Recipe(BASELINE, 0.1),
    "lesk": Recipe(BASELINE, 0.2),
    "babelfy_wordnet": Recipe(BASELINE, 0.3),
    "ims": Recipe(BASELINE, 0.3),
    "ims_emb": Recipe(BASELINE, 0.5),
    "hcan": Recipe("hcan", 5, (_HCAN,), _THREE_SEEDS),
    "hcan_as_printed": Recipe("hcan", 35, ("--flagfile=hcan_as_printed",)),
    "bilstm": Recipe("hcan", 2, (_HCAN, "--model=bilstm")),
    "bilstm_att_lex": Recipe("multitask", 2, (_MULTITASK,)),
    "bilstm_att_lex_pos": Recipe("multitask", 2, (_MULTITASK, "--tasks=lex,pos")),
    "gas_linear": Recipe("gas", 5, (_GAS,)),
    "gas_concatenation": Recipe("gas", 5, (_GAS, "--update=concatenation")),
    "gas_ext_linear": Recipe("gas", 8, (_GAS, "--relatives=3")),
    "gas_ext_concatenation": Recipe("gas", 8, (_GAS, "--update=concatenation", "--relatives=3")),
    "can_w": Recipe("hcan", 1, (_HCAN, "--model=can_w")),
    "can_s": Recipe("hcan", 4, (_HCAN, "--model=can_s")),
    **{
        f"hcan_{ablation}": Recipe("hcan", 5, (_HCAN, f"--ablation={ablation}"))
        for ablation in ABLATIONS
        if ablation != "none"
    },
    "fofe_knn": Recipe("fofe", 10, (_FOFE,), _THREE_SEEDS),
    "fofe_centroid": Recipe(
        "fofe",
        0.5,
        (_FOFE,),
        knn_flags=("--classifier=centroid", "--nodiscriminant"),
        folder="fofe_knn",
    ),
    "fofe_untrained": Recipe("fofe", 1, (_FOFE, "--max_steps=0")),
    "fofe_scratch": Recipe("fofe", 1.5, ("--flagfile=fofe_scratch",)),
    "lstm_scratch": Recipe("fofe", 6, ("--flagfile=lstm_scratch",)),
    **{
        name: Recipe("fofe", 2, (_FOFE, f"--max_tokens={tokens}"))
        for name, tokens in TEXT_SIZES["fofe_knn"].items()
    },
    "accurate_base": _member("accurate_base", 50),
    "accurate_large": _member("accurate_large", 73),
    "accurate": Recipe("ensemble", 4, ("--flagfile=accurate_cpu",)),
    "fast": Recipe("fast", 57, ("--flagfile=fast_cpu",), teacher="accurate_base"),
    "balanced": Recipe("balanced", 120, ("--flagfile=balanced_cpu",), teacher="accurate"),
}


def folder_name(name: str) -> str:
    """Where a result's seed 0 trains, among the run folders."""
    return RECIPES[name].folder or name


def with_prerequisites(name: str) -> dict[str, Recipe]:
    """A result's recipe, after those of its members and its teacher."""
    names = [other for other, recipe in RECIPES.items() if recipe.folder.startswith(f"{name}/")]
    if RECIPES[name].teacher:
        names.append(RECIPES[name].teacher)
    return {own: RECIPES[own] for own in [*names, name]}


def departure_recipes() -> dict[str, Recipe]:
    """The short runs of `experiments.departures`. None is scored on test."""
    recipes = {}
    for kind, study in STUDIES.items():
        base_flags = (*study.base, "--test=none")
        recipes[result_name(kind, BASE)] = Recipe(kind, 1.2, base_flags, _THREE_SEEDS)
        for name, (minutes, flags) in study.undone.items():
            recipes[result_name(kind, name)] = Recipe(kind, minutes, (*base_flags, *flags.split()))
    return recipes
