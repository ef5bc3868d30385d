"""Trains and evaluates the fast model. The same command resumes an interrupted run.

python -m experiments.fast_train --flagfile=fast_cpu --labels=runs/labels --model_dir=runs/fast

Run experiments.label first. The run folder's compact.npz is the whole model, and is what is scored.
"""

from collections.abc import Sequence

from experiments import cli, training


def train(argv: Sequence[str]) -> training.Trained:
    return training.train("fast", argv)


def main(argv: Sequence[str]) -> None:
    training.main("fast", argv, __doc__)


if __name__ == "__main__":
    cli.run(main)
