"""The declaration of the multi-task Bi-LSTM (Raganato, Delli Bovi and Navigli, EMNLP 2017)."""

import dataclasses
from typing import TYPE_CHECKING

from common.corpora.task import Task
from common.resources import load
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from wsd_tag.arguments import Arguments
from wsd_tag.instances import Ranker
from wsd_tag.settings import Settings, setting

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job


@dataclasses.dataclass(frozen=True)
class MultitaskSettings(Settings):
    """Each field from `softmax` on can depart from the paper."""

    model: str = setting("multitask", "Selects these flags.", choices=("multitask",))
    tasks: tuple[str, ...] = setting(
        ("lex",),
        "What it also learns: each sense's lexicographer file, and each word's part of speech.",
        choices=("lex", "pos", "none"),
    )
    vectors: str = setting(
        "prepared", "Word vectors: prepared, sample, a GloVe file or a spaCy folder.", path=True
    )
    embedding_size: int = setting(300, "Width of the word vectors.", at_least=1)
    vocabulary_size: int = setting(
        100_000, "Frequent words kept, beside those of the corpus and the inventory.", at_least=0
    )
    lstm_size: int = setting(1024, "Units in each direction.", at_least=1, at_most=8192)
    layers: int = setting(2, "Bi-LSTMs, one on another.", at_least=1, at_most=8)
    batch_size: int = setting(32, "Rows in a step, over all replicas.", at_least=1, at_most=4096)
    row_length: int = setting(
        64, "Tokens in a row. A longer sentence is cut into equal parts.", at_least=2, at_most=400
    )

    softmax: str = setting(
        "all",
        "In training, over all senses, or over the word's own as in prediction.",
        choices=("all", "word"),
    )
    pos_weight: float = setting(1.0, "Of each token's loss for its part of speech.", at_least=0)
    center_vectors: bool = setting(False, "Subtract the training text's mean word vector.")
    input_dropout: float = setting(0.0, "Drop rate on the word vectors.", at_least=0, below=1)
    dropout: float = setting(0.0, "Drop rate on each layer's states.", at_least=0, below=1)
    rank_bias: float = setting(
        0.0, "Lowers a sense's score by this times the logarithm of its rank.", at_least=0
    )
    prediction_rank_bias: float = setting(0.0, "Adds to --rank_bias outside training.")


class MultitaskKind(Kind):
    settings = (MultitaskSettings,)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(MultitaskSettings)
        vectors, source = load.vectors(settings.vectors, settings.embedding_size)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from hcan.multitask.job import MultitaskJob

            return MultitaskJob(settings, task, vectors, seed, cluster)

        return Inputs({"vectors": source}, make_job)

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from hcan.multitask.system import MultitaskSystem

        return MultitaskSystem.load(folder, precision)
