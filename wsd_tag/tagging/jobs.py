"""Tags batches in this process's threads, or in several processes. Either keeps their order."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from wsd_tag.errors import WsdError
from wsd_tag.tagging.model import Model
from wsd_tag.tagging.origin import Origin, kept_model
from wsd_tag.tagging.parts import Part, batches_of
from wsd_tag.tagging.threads import one_blas_thread
from wsd_tag.tagging.words import Word

# Batches at a time; more would only wait for the interpreter.
THREADS = min(4, os.process_cpu_count() or 1)
_BATCHES_AHEAD = 2  # for each process, so that none waits for work
type PartTagger = Callable[[Iterable[Part]], Iterator[list[Word]]]  # it gives a list for each part


def in_threads(model: Model, parts: Iterable[Part]) -> Iterator[list[Word]]:
    for group in itertools.batched(batches_of(parts), THREADS, strict=False):
        yield from model.words(group)


def side_by_side[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` must hold forks back for itself, as it may run in threads that this one waits for."""
    if len(items) <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


@contextlib.contextmanager
def processes(origin: Origin, jobs: int) -> Iterator[PartTagger]:
    """Each loads the model once. They are spawned, as TensorFlow doesn't survive a fork."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    def in_processes(parts: Iterable[Part]) -> Iterator[list[Word]]:
        work = functools.partial(_tagged, origin)
        try:
            for words in pool.map(work, batches_of(parts), buffersize=_BATCHES_AHEAD * jobs):
                yield from words
        except BrokenProcessPool:
            raise WsdError(
                "a tagging process has died: it ran out of memory, or the program's top level "
                'lacks `if __name__ == "__main__":`'
            ) from None

    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield in_processes
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Ctrl-C is for the parent to handle, and a worker ends with it, however that ends."""
    import multiprocessing
    import signal
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _tagged(origin: Origin, batch: list[Part]) -> list[list[Word]]:
    model = kept_model(origin)
    with one_blas_thread():
        return model.words([batch])
