"""Keeps a second process out of a run folder that is in use."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator

import filelock

from common.training.folder import CHECKPOINTS, CLASSIFIERS, RunFolder
from wsd_tag.errors import WsdError

LEASE = "lease.json"
LEASE_SECONDS = 60.0


@contextlib.contextmanager
def claimed(folder: RunFolder) -> Iterator[None]:
    """Holds the folder, if this process is the one that writes to it."""
    if not folder.writable:
        yield
    elif folder.is_local:
        folder.require_writable(CHECKPOINTS, CLASSIFIERS)
        os.makedirs(folder.path, exist_ok=True)
        try:
            held = filelock.FileLock(folder.file(".lock")).acquire(timeout=0)
        except filelock.Timeout:
            raise WsdError(f"{folder.path}: in use by another process") from None
        with held:
            folder.clear_drafts()
            yield
    else:
        with _leased(folder):
            folder.clear_drafts()
            yield


@contextlib.contextmanager
def _leased(folder: RunFolder) -> Iterator[None]:
    """Object stores have no locks, so the holder keeps renewing a claim that would soon expire."""
    lease = folder.read_json(LEASE, until=float) if folder.has(LEASE) else {"until": 0.0}
    seconds_left = lease["until"] - time.time()
    if seconds_left > 0:
        raise WsdError(
            f"{folder.path}: in use by {lease['holder']}; if that has died, "
            f"its claim ends in {seconds_left:.0f} s"
        )
    holder = f"process {os.getpid()} on {socket.gethostname()}"
    done = threading.Event()

    def renew() -> None:
        folder.write_json(LEASE, {"holder": holder, "until": time.time() + LEASE_SECONDS})

    def keep_renewing() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            with contextlib.suppress(WsdError):  # the next try may get through
                renew()

    renew()
    thread = threading.Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        folder.write_json(LEASE, {"until": 0.0})
