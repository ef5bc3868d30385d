"""Trains the FOFE pseudo language model. The same command resumes an interrupted run.

python -m experiments.fofe_pretrain --flagfile=fofe_quick --model_dir=runs/fofe

Labelled data serves here only to measure development F1. Run experiments.fofe_knn next; the
classifier and corpus flags given here become its defaults.
"""

from collections.abc import Sequence

from experiments import cli, training


def train(argv: Sequence[str]) -> training.Trained:
    return training.train("fofe", argv)


def main(argv: Sequence[str]) -> None:
    training.main("fofe", argv, __doc__)


if __name__ == "__main__":
    cli.run(main)
