"""Labels text with an accurate model or an ensemble, for a student. The same command resumes.

python -m experiments.label --flagfile=fast_cpu --teacher=runs/base --labels=runs/labels

Raising --shards adds to a folder. Text that repeats development or test data is left out.
"""

from collections.abc import Sequence

from common.corpora.task import TaskSettings
from common.glosses.labelling import TeacherSettings, label_text
from common.glosses.labels import LabelSettings
from common.training.settings import PrecisionSettings
from experiments import cli, training

SETTINGS = (TeacherSettings, LabelSettings, TaskSettings, PrecisionSettings)


def label(argv: Sequence[str]) -> None:
    kinds = map(training.kind_named, ("fast", "balanced"))
    students = [group for kind in kinds for group in kind.all_settings]
    label_text(cli.parse(argv, __doc__, *SETTINGS, ignoring=students))


if __name__ == "__main__":
    cli.run(label)
