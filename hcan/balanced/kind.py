"""The declaration of the balanced model: a small transformer that learns from a teacher."""

import dataclasses
from typing import TYPE_CHECKING, Any

from common.corpora.task import Task
from common.glosses.labelling import TeacherSettings
from common.glosses.labels import LabelSettings
from common.glosses.students import checked_labels, scored_export
from common.runs import leaks
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from hcan.accurate.pretrained import Pretrained, optional
from wsd_tag.arguments import Arguments
from wsd_tag.balanced import EXPORTED
from wsd_tag.instances import Ranker
from wsd_tag.loading import load_portable
from wsd_tag.settings import Settings, setting

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job
    from hcan.balanced.job import BalancedJob


@dataclasses.dataclass(frozen=True)
class BalancedSettings(Settings):
    model: str = setting("balanced", "Selects these flags.", choices=("balanced",))
    encoder: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2",
        "A BERT or RoBERTa: its name on Hugging Face, or a folder. It reads small letters only.",
        path=True,
    )
    layers: int = setting(6, "How many of its layers to use, from the bottom.", at_least=1)
    row_length: int = setting(128, "Pieces in a row of passages.", at_least=8, at_most=512)
    hidden_size: int = setting(768, "Width of the head's layer.", at_least=1, at_most=2**14)
    sense_size: int = setting(256, "Width of the sense vectors.", at_least=1, at_most=2**14)
    levels: float = setting(
        12.0, "The export rounds a row of the head to its root mean square over this.", above=0
    )

    examples: bool = setting(True, "Also train on the inventory's example sentences.")
    rows_per_step: int = setting(24, "Over all replicas.", at_least=1, at_most=4096)
    encoder_rate: float = setting(0.3, "The transformer's share of --learning_rate.", above=0)
    dropout: float = setting(0.1, "Drop rate in the head.", at_least=0, below=1)
    rank_bias: float = setting(
        0.5, "In training, lowers a sense's score by this times the log of its rank.", at_least=0
    )
    gold_weight: float = setting(
        1.5, "Of an instance that people labelled; a model-labelled one weighs 1.", above=0
    )
    rare_weight: float = setting(
        0.15, "That is multiplied by its sense's count to minus this power.", at_least=0, at_most=1
    )


class BalancedKind(Kind):
    settings = (LabelSettings, BalancedSettings)
    ignored_settings = (TeacherSettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(BalancedSettings)
        overlap = leaks.overlap_filter(task)
        labels, labels_source = checked_labels(arguments, task, overlap)
        optional("ctranslate2")
        encoder = Pretrained(settings.encoder)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from hcan.balanced.job import BalancedJob

            arrays = encoder.arrays(settings.layers)
            return BalancedJob(settings, task, labels, arrays, overlap, seed, cluster)

        return Inputs({"labels": labels_source, "encoder": encoder.provenance}, make_job)

    def conclude(self, job: BalancedJob, task: Task, folder: RunFolder) -> dict[str, Any]:
        return scored_export(job.arrays(), job.settings.levels, EXPORTED, task, folder)

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        return load_portable(folder)
