"""Where a tagger's model came from. It is all that is pickled, and enough to load it again."""

import dataclasses
import functools
import os
import threading
import uuid
import weakref
from pathlib import Path
from typing import Self

from wsd_tag.tagging.examples import Example, load_examples
from wsd_tag.tagging.model import Model
from wsd_tag.tagging.readers import ArrayReader
from wsd_tag.tagging.synsets import share_inventory
from wsd_tag.tagging.threads import forks_held_back

_KEPT_MODELS = 4  # that a worker holds between tasks, when it has no tagger
_LOADING = threading.RLock()
_in_use: weakref.WeakValueDictionary[Origin, Model] = weakref.WeakValueDictionary()


@dataclasses.dataclass(frozen=True)
class Origin:
    folder: str | None = None  # None for the shipped model
    # Tells two loadings of a folder apart, as it may have been trained again in between.
    loading: str = ""
    examples: tuple[Example, ...] = ()  # that it is adapted to

    @classmethod
    def of(cls, folder: str | os.PathLike[str] | None) -> Self:
        if folder is None:
            return cls()
        path = os.path.expanduser(folder)
        if os.path.isfile(path):
            own_folder, examples = load_examples(Path(path))
            return dataclasses.replace(cls.of(own_folder), examples=examples)
        if "://" not in path:
            path = os.path.realpath(path)  # it must hold in any working directory
        return cls(path, uuid.uuid4().hex)

    def model(self) -> Model:
        """Loads it, unless this process has it already."""
        with forks_held_back(), _LOADING:
            from wsd_tag.loading import load_system  # here, so that importing the package is quick

            model = _in_use.get(self)
            if model is None and self.examples:
                from wsd_tag.tagging.adapted import AdaptedModel

                base = dataclasses.replace(self, examples=()).model()
                reader = base if isinstance(base.reader, ArrayReader) else Origin().model()
                model = _in_use[self] = AdaptedModel(base, reader, self.examples)
            elif model is None:
                system = load_system(self.folder)
                if self.folder is None:
                    share_inventory(system.inventory)
                runs_in_numpy = getattr(system, "stateless", False)
                model = Model(system, runs_in_tensorflow=not runs_in_numpy)
                _in_use[self] = model
            return model


@functools.lru_cache(_KEPT_MODELS)
def kept_model(origin: Origin) -> Model:
    """Outlives its taggers, as a worker gets a new copy of the tagger with each task."""
    return origin.model()
