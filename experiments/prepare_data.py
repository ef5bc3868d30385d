"""Fetches, checks and caches the data under $WSD_DATA_DIR (default: your cache folder).

python -m experiments.prepare_data [--nltk_data=DIR] [--vectors=glove|PATH] [--evaluation=DIR]

Each resource comes from a local path if you give one, else from upstream, else from conda-forge.
Run again, it resumes a download that was cut off, and leaves what is prepared as it is.
"""

import sys
from collections.abc import Sequence

from common.resources import store
from common.resources.prepare import PrepareSettings, prepare
from experiments import cli
from wsd_tag.errors import WsdError

NO_EVALUATION = (
    "The evaluation sets are missing, so runs will be scored on held-out SemCor documents. "
    "To use them, set WSD_EVAL_DIR to a copy of the Evaluation_Datasets folder."
)


def report(settings: PrepareSettings) -> dict[str, str]:
    """Prepares, prints each resource's source, and returns the failures."""
    failures = prepare(settings)
    print(f"Data in {store.data_dir()}")
    for name in settings.wanted:
        state = f"MISSING: {failures[name]}" if name in failures else store.record(name)["source"]
        print(f"  {name:14}{state}")
    sys.stdout.flush()
    return failures


def main(argv: Sequence[str]) -> None:
    arguments = cli.parse(argv, __doc__, PrepareSettings)
    failures = report(arguments.settings(PrepareSettings))
    if list(failures) == ["evaluation"] and "resources" not in arguments.given:
        print(NO_EVALUATION)
    elif failures:
        raise WsdError(f"could not get {', '.join(failures)}; --help shows how to give local paths")


if __name__ == "__main__":
    cli.run(main)
