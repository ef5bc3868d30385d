"""Builds a pre-trained FOFE model's sense classifiers, and evaluates them.

python -m experiments.fofe_knn --model_dir=runs/fofe [--classifier=centroid] [--k=4]

A flag that you leave out takes the value that pre-training had. Each set of classifiers is kept in
the run folder, and experiments.predict uses the one that this command was last asked for.
Other test or development data than pre-training had is refused if it is in the pre-training text.
"""

from collections.abc import Sequence
from typing import Any

from common.corpora.task import Task, TaskSettings
from common.training.settings import PrecisionSettings
from experiments import cli, seeds, training
from fofe_wsd.paper.knn import build_classifiers
from fofe_wsd.paper.settings import ClassifierSettings
from wsd_tag.arguments import Arguments
from wsd_tag.folder import FolderSettings
from wsd_tag.settings import Settings

SETTINGS = (FolderSettings, TaskSettings, ClassifierSettings, PrecisionSettings)


def _arguments(argv: Sequence[str], *more: type[Settings]) -> Arguments:
    pretraining = training.kind_named("fofe").all_settings
    return cli.parse(argv, __doc__, *SETTINGS, *more, ignoring=pretraining)


def build(argv: Sequence[str]) -> tuple[dict[str, Any], Task]:
    return build_classifiers(_arguments(argv))


def main(argv: Sequence[str]) -> None:
    seeds.run_each(_arguments(argv, seeds.SeedsSettings), build_classifiers)


if __name__ == "__main__":
    cli.run(main)
