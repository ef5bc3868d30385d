"""Labels text with a trained accurate model, for the fast one. The same command resumes.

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
    student = training.kind_named("fast").all_settings
    label_text(cli.parse(argv, __doc__, *SETTINGS, ignoring=student))


if __name__ == "__main__":
    cli.run(label)
