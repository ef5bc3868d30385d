"""What a kind of model declares. `wsd_tag.kinds` is the table of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from common.corpora.task import Task, TaskSettings
from common.runs import leaks
from common.runs.results import scored_on_test
from common.runs.start import StartSettings
from common.startup import jax_allowed, keras_backend, undisturbed
from common.text.overlap import Tokens
from common.training.folder import RunFolder
from common.training.settings import DeviceSettings, TrainingSettings
from wsd_tag.arguments import Arguments
from wsd_tag.errors import WsdError
from wsd_tag.folder import FolderSettings
from wsd_tag.instances import Ranker
from wsd_tag.settings import Settings

if TYPE_CHECKING:
    from common.training.devices import Cluster
    from common.training.job import Job


class Inputs(NamedTuple):
    """What a run reads beside its task, once that has been checked."""

    provenance: Mapping[str, Any]  # by name, each one's source and fingerprint, for run.json
    make_job: Callable[[Cluster], Job]  # called only if there is training left to do


class Outcome(NamedTuple):
    result: dict[str, Any] | None  # what result.json holds; None on workers other than the chief
    task: Task
    was_finished: bool = False  # whether the folder held that result already


class Kind:
    """A subclass names its `settings`, and defines `inputs` and `load`.

    Its module imports TensorFlow only inside `make_job` and `load`. So --help, and the message for
    bad input, come at once.
    """

    settings: ClassVar[tuple[type[Settings], ...]]  # its own groups of flags
    # Those of another command that shares its flagfiles.
    ignored_settings: ClassVar[tuple[type[Settings], ...]] = ()
    backends: ClassVar[tuple[str, ...]] = ("tensorflow",)  # those of Keras that it runs on
    predicts_side_by_side: ClassVar[bool] = False  # whether it fills the cores with whole batches
    starts_from_runs: ClassVar[bool] = False  # whether `inputs` heeds --init_from

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def recorded_settings(self) -> tuple[type[Settings], ...]:
        """The groups that run.json holds."""
        start = (StartSettings,) if self.starts_from_runs else ()
        return TaskSettings, *self.settings, *start, TrainingSettings, DeviceSettings

    @property
    def all_settings(self) -> tuple[type[Settings], ...]:
        """The groups that its training command takes."""
        return FolderSettings, *self.recorded_settings

    def adjusted(self, arguments: Arguments, task: Task) -> Arguments:
        """Fills in any setting that depends on the task."""
        return arguments

    def inputs(self, arguments: Arguments, task: Task) -> Inputs:
        """Checks and reads what the run needs beside its task."""
        raise NotImplementedError

    def conclude(self, job: Any, task: Task, folder: RunFolder) -> dict[str, Any]:
        """What to add to the result, once the job's model has its best weights."""
        return scored_on_test(job.system, task, folder)

    def own_texts(self, folder: RunFolder) -> Iterable[Sequence[Tokens]]:
        """The sentences that the folder's run trained on, in blocks, for the checks on leaks."""
        return [leaks.training_text(leaks.stored_task(folder))]

    def trained_folders(self, folder: RunFolder) -> list[RunFolder]:
        """The runs in which the model of `folder` was trained, which may be inside it."""
        return [folder]

    def load(self, folder: RunFolder, precision: str) -> Ranker:
        """The folder's trained model. Call it through `load_path`."""
        raise WsdError(
            f"{folder.path}: holds a model of the kind {self.name}, which gives no senses"
        )

    def export(self, folder: RunFolder, path: str) -> None:
        """Writes the model as a SavedModel, into the new folder `path`."""
        raise WsdError(f"{folder.path}: a model of the kind {self.name} has no SavedModel")

    def load_path(self, path: str, precision: str = "auto") -> Ranker:
        """Loads Keras and then the model, and leaves the process as it was."""
        with undisturbed():
            self.require_backend()
            return self.load(RunFolder(path, writable=False), precision)

    def train(self, arguments: Arguments) -> Outcome:
        """Trains or resumes. An override must enter the same two contexts."""
        from common.runs import course

        with undisturbed(), jax_allowed():
            return course.train(self, arguments)

    def require_backend(self) -> str:
        """Loads Keras and returns its backend's name, unless this kind can't run on that."""
        backend = keras_backend()
        if backend not in self.backends:
            raise WsdError(
                f"KERAS_BACKEND={backend}: a model of the kind {self.name} runs only on "
                f"{' or '.join(self.backends)}"
            )
        return backend
