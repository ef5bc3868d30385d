"""A trained balanced model, whose transformer's states a front end learns to read."""

import hashlib

import numpy as np

from common.corpora.task import Task, TaskSettings
from common.runs import leaks
from common.training.folder import RunFolder
from wsd_tag.balanced import EXPORTED
from wsd_tag.frontend.text import Tokens
from wsd_tag.loading import load_portable
from wsd_tag.tagging.readers import text_of


def fingerprint_of(exported: bytes) -> str:
    """What a front end's "states_of" holds."""
    return hashlib.sha256(exported).hexdigest()[:16]


class StateSource:
    def __init__(self, path: str, task: Task, task_settings: TaskSettings) -> None:
        folder = RunFolder(path, writable=False)
        folder.manifest("balanced")
        leaks.require_unseen(task, task_settings, folder, f"the model {folder.path}")
        self.fingerprint = fingerprint_of(folder.read(EXPORTED))
        self._system = load_portable(folder)

    def states(self, tokens: Tokens) -> np.ndarray:
        """[tokens, width], just as the tagger will compute them."""
        states = self._system.encoded(text_of(tokens)).states
        assert states is not None
        return states
