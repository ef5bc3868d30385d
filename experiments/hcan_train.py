"""Trains and evaluates CAN, HCAN or an ablation. The same command resumes an interrupted run.

python -m experiments.hcan_train --flagfile=hcan_quick --model_dir=runs/hcan

Without a flagfile the model is the paper's equations as printed; docs/models.md has their faults.
--model=accurate matches glosses over a pretrained transformer, and --model=ensemble joins several
such models; any other kind in the table of kinds works too. With --help, each lists its own flags.
"""

from collections.abc import Sequence

from experiments import cli, training
from wsd_tag import kinds


def train(argv: Sequence[str]) -> training.Trained:
    return training.train(training.chosen_kind(argv, default="hcan"), argv)


def main(argv: Sequence[str]) -> None:
    doc = f"{__doc__}The kinds are {', '.join(kinds.names())}."
    training.main(training.chosen_kind(argv, default="hcan"), argv, doc)


if __name__ == "__main__":
    cli.run(main)
