"""Trains the raw-text front end, which picks the words to tag, their lemmas and parts of speech.

python -m experiments.frontend_train --flagfile=frontend_cpu --model_dir=runs/frontend

The run folder's frontend.npz is what the package ships as wsd_tag/frontend/frontend.npz.
"""

from collections.abc import Sequence

from experiments import cli, training


def train(argv: Sequence[str]) -> training.Trained:
    return training.train("frontend", argv)


def main(argv: Sequence[str]) -> None:
    training.main("frontend", argv, __doc__)


if __name__ == "__main__":
    cli.run(main)
