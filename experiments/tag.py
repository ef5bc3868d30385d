"""The wsd-tag command, as python -m experiments.tag."""

from experiments import cli
from wsd_tag.command.tag import main

if __name__ == "__main__":
    cli.run(main)
