"""What tagging shares with the rest of its process: forks, and the threads of NumPy's BLAS."""

import collections
import concurrent.futures.thread  # noqa: F401  (so that it registers for forks before we do)
import contextlib
import functools
import os
import threading
from collections.abc import Iterator

from threadpoolctl import LibController, ThreadpoolController


class _ForkGate:
    """Makes a fork wait until no other thread is in the midst of our work.

    A child has only the thread that forked. What another thread held at that moment would stay
    held for ever: a model's lock, a half-imported module, the BLAS's buffers or its thread count.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._depths: collections.Counter[int] = collections.Counter()  # by working thread
        self._forking: set[int] = set()

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            while self._forking and thread not in self._depths:
                self._changed.wait()
            self._depths[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._depths[thread] -= 1
                if not self._depths[thread]:
                    del self._depths[thread]
                if self._forking:
                    self._changed.notify_all()

    def before_fork(self) -> None:
        with self._changed:
            self._forking.add(threading.get_ident())
            self._changed.wait_for(lambda: self._depths.keys() <= self._forking)

    def after_fork_in_parent(self) -> None:
        with self._changed:
            self._forking.discard(threading.get_ident())
            self._changed.notify_all()

    def after_fork_in_child(self) -> None:
        self._changed = threading.Condition()
        self._forking.clear()


_GATE = _ForkGate()
forks_held_back = _GATE.working

if hasattr(os, "register_at_fork"):  # Windows doesn't fork
    # The last `before` to be registered runs first. So ours runs before that of ThreadPoolExecutor,
    # which takes a lock that the work we wait for may need.
    os.register_at_fork(
        before=_GATE.before_fork,
        after_in_parent=_GATE.after_fork_in_parent,
        after_in_child=_GATE.after_fork_in_child,
    )


class _BlasLimit:
    """Holds NumPy's BLAS to one thread. Any number of threads may be inside at once.

    Most libraries have one count for the whole process, so the first thread to enter notes it and
    the last to leave puts it back.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._counts_found: dict[LibController, int] = {}

    @contextlib.contextmanager
    def one_thread(self) -> Iterator[None]:
        with self._lock:
            shared, own = self._libraries
            if not self._inside:
                self._counts_found = self._lower(shared)
            self._inside += 1
            own_counts_found = self._lower(own)
        try:
            yield
        finally:
            with self._lock:
                self._set(own_counts_found)
                self._inside -= 1
                if not self._inside:
                    self._set(self._counts_found)

    @functools.cached_property
    def _libraries(self) -> tuple[list[LibController], list[LibController]]:
        """Those with one count for the process, and those with a count for each thread."""
        libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        own = [library for library in libraries if _counts_by_thread(library)]
        return [library for library in libraries if library not in own], own

    @functools.cached_property
    def _no_libraries(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api=[])

    def _lower(self, libraries: list[LibController]) -> dict[LibController, int]:
        """Returns the counts that it changed."""
        found = {library: library.num_threads for library in libraries if library.num_threads != 1}
        self._set(dict.fromkeys(found, 1))
        return found

    def _set(self, counts: dict[LibController, int]) -> None:
        for library, count in counts.items():
            # Once a thread has set OpenBLAS's count, threadpoolctl ignores all other threads until
            # that one leaves a `limit` block. This one limits nothing, and is there to be left.
            with self._no_libraries.limit():
                library.set_num_threads(count)


def _counts_by_thread(library: LibController) -> bool:
    return library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"


one_blas_thread = _BlasLimit().one_thread
