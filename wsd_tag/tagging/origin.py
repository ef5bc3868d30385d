"""Where a tagger's model came from. It is all that is pickled, and enough to load it again."""

import dataclasses
import functools
import os
import threading
import uuid
import weakref
from pathlib import Path
from typing import Self

from wsd_tag import shipped
from wsd_tag.errors import WsdError
from wsd_tag.tagging.examples import Example, load_examples
from wsd_tag.tagging.model import Model
from wsd_tag.tagging.readers import ArrayReader
from wsd_tag.tagging.threads import forks_held_back

_KEPT_MODELS = 4  # that a worker holds between tasks, when it has no tagger
_LOADING = threading.RLock()
_in_use: weakref.WeakValueDictionary[Origin, Model] = weakref.WeakValueDictionary()


@dataclasses.dataclass(frozen=True)
class Origin:
    name: str = ""  # of a shipped model
    folder: str = ""  # or else, the run folder
    # Tells two loadings of a folder apart, as it may have been trained again in between.
    loading: str = ""
    examples: tuple[Example, ...] = ()  # that it is adapted to

    @classmethod
    def of(cls, model: str | os.PathLike[str]) -> Self:
        if isinstance(model, str) and model in shipped.MODELS:
            return cls(model)
        if isinstance(model, str) and model.isalpha() and not os.path.exists(model):
            names = ", ".join(shipped.MODELS)
            raise WsdError(f"{model}: no such folder, nor one of the shipped models ({names})")
        return cls.at(model)

    @classmethod
    def at(cls, folder_or_file: str | os.PathLike[str]) -> Self:
        """Of a run folder or a saved tagger, whatever its name."""
        path = os.path.expanduser(folder_or_file)
        if os.path.isfile(path):
            name, folder, examples = load_examples(Path(path))
            return dataclasses.replace(cls.at(folder) if folder else cls(name), examples=examples)
        if "://" not in path:
            path = os.path.realpath(path)  # it must hold in any working directory
        return cls(folder=path, loading=uuid.uuid4().hex)

    def model(self) -> Model:
        """Loads it, unless this process has it already."""
        with forks_held_back(), _LOADING:
            model = _in_use.get(self)
            if model is None:
                model = _in_use[self] = self._loaded()
            return model

    def _loaded(self) -> Model:
        # The imports are here, so that importing the package is quick.
        from wsd_tag.loading import load_shipped, load_system

        if self.examples:
            from wsd_tag.tagging.adapted import AdaptedModel

            base = dataclasses.replace(self, examples=()).model()
            has_vectors = isinstance(base.reader, ArrayReader)
            reader = base if has_vectors else Origin(shipped.DEFAULT).model()
            return AdaptedModel(base, reader, self.examples)
        if self.name:
            return Model(load_shipped(self.name), shipped.MODELS[self.name].front_end)
        system = load_system(self.folder)
        return Model(system, runs_in_tensorflow=not getattr(system, "stateless", False))


@functools.lru_cache(_KEPT_MODELS)
def kept_model(origin: Origin) -> Model:
    """Outlives its taggers, as a worker gets a new copy of the tagger with each task."""
    return origin.model()
