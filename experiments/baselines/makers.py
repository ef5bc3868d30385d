"""Each baseline by name, from a task and a function that loads the word vectors."""

from collections.abc import Callable

from common.corpora.task import Task
from common.lexicon.vectors import WordVectors
from experiments.baselines.babelfy import Babelfy
from experiments.baselines.frequency import FrequentSense
from experiments.baselines.ims import Ims
from experiments.baselines.lesk import Lesk
from wsd_tag.records import System

BASELINES: dict[str, Callable[[Task, Callable[[], WordVectors]], System]] = {
    "first_sense": lambda task, _: FrequentSense(task.inventory),
    "mfs": lambda task, _: FrequentSense(task.inventory, task.train),
    "lesk": lambda task, vectors: Lesk(task.inventory, task.train, vectors()),
    "babelfy_wordnet": lambda task, _: Babelfy(task.inventory),
    "ims": lambda task, _: Ims(task.inventory, task.train),
    "ims_emb": lambda task, vectors: Ims(task.inventory, task.train, vectors()),
}
