"""The declaration of the HCAN paper's models."""

import pkgutil
from typing import TYPE_CHECKING, ClassVar

from common.corpora.task import Task
from common.resources import load
from common.runs import start
from common.runs.kind import Inputs, Kind
from common.training.folder import RunFolder
from common.training.settings import TrainingSettings
from hcan.paper.scaling import scaled_values
from hcan.paper.settings import HcanSettings
from wsd_tag import kinds
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.instances import Ranker

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job
    from hcan.paper.model import Hcan


class HcanKind(Kind):
    """A variant is a subclass that names its own `settings` and `model`, and nothing more."""

    settings: ClassVar[tuple[type[HcanSettings]]] = (HcanSettings,)
    backends = ("tensorflow", "jax")
    predicts_side_by_side = True
    starts_from_runs = True
    # As "module:Class", so that reading the settings loads no TensorFlow.
    model: ClassVar[str] = "hcan.paper.model:Hcan"

    def model_class(self) -> type[Hcan]:
        return pkgutil.resolve_name(self.model)

    def stored_settings(self, folder: RunFolder) -> HcanSettings:
        return self.settings[0].from_values(folder.manifest()["settings"])

    def adjusted(self, arguments: Arguments, task: Task) -> Arguments:
        settings = arguments.settings(self.settings[0])
        if not settings.scale_to_corpus:
            return arguments
        values = scaled_values(settings, arguments.settings(TrainingSettings), task)
        if source := start.source_of(arguments):  # which has learnt from its own corpus too
            earlier_bias = self.stored_settings(source).rare_word_bias
            values["rare_word_bias"] = min(values.get("rare_word_bias", 0.0), earlier_bias)
        for name in arguments.given_after("scale_to_corpus"):
            values.pop(name, None)
        return arguments.with_values(values)

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        settings = arguments.settings(self.settings[0])
        vectors, source = load.vectors(settings.vectors, settings.embedding_size)
        seed = arguments.settings(TrainingSettings).seed

        def make_job(cluster: Cluster) -> Job:
            from hcan.paper.job import HcanJob

            source = start.source_of(arguments)
            return HcanJob(settings, task, vectors, seed, cluster, self.model_class(), source)

        return Inputs({"vectors": source}, make_job)

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        from hcan.paper.system import HcanSystem

        return HcanSystem.load(folder, precision)

    def export(self, folder: RunFolder, path: str) -> None:
        from hcan.paper.export import write_saved_model
        from hcan.paper.system import HcanSystem

        write_saved_model(HcanSystem.load(folder, "float32"), path)


def kind_of(folder: RunFolder) -> HcanKind:
    """The kind that trained `folder`: this one, or a variant."""
    name = folder.manifest()["model"]
    kind = kinds.declared(name)
    if not isinstance(kind, HcanKind):
        raise WsdError(f"{folder.path}: holds a model of the kind {name}, not hcan")
    return kind
