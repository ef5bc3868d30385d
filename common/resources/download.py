"""Fetching files over HTTP: retried, resumed and checked.

`requests` brings certificates, proxies and redirects, and urllib3 retries a request until its
answer starts. What is left to do here is to go on with an answer that breaks off.
"""

import logging
import queue
import re
import threading
import time
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from tqdm import tqdm

from common.files import file_digest
from common.resources.catalog import RemoteFile
from wsd_tag.errors import WsdError

log = logging.getLogger(__name__)

PROBE_SECONDS = (2.0, 12.0)  # for the first and the second try at finding a network
CONNECT_SECONDS = 6.0
ANSWER_SECONDS = 30.0  # of silence, before or during an answer
RETRIES = 5
BACKOFF_SECONDS = 0.5  # doubles with each retry
_BLOCK_BYTES = 1 << 18
_CONTENT_RANGE = re.compile(r"bytes (?P<start>\d+)-\d+/(?P<size>\d+)?")


class UnavailableError(WsdError):
    """One source can't supply a resource, though another may."""


def host_of(url: str) -> str:
    return urlsplit(url).netloc


def network_fault(urls: Iterable[str]) -> str | None:
    """Why no host of `urls` can be reached; None as soon as one can.

    All are asked at once, and the wait is bounded here: a socket's timeout holds for each of a
    host's addresses in turn, and not at all for looking up its name.
    """
    by_host = {host_of(url): url for url in urls}
    faults: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    for url in by_host.values():
        threading.Thread(
            target=lambda url: faults.put(_probe(url)), args=[url], daemon=True
        ).start()
    deadline = time.monotonic() + sum(PROBE_SECONDS)
    fault = None
    for _ in by_host:
        try:
            fault = faults.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            return "timed out"
        if fault is None:
            break
    return fault


def _probe(url: str) -> str | None:
    """A reset or a bad certificate shows that there is a network, as any answer does."""
    fault = None
    for seconds in PROBE_SECONDS:
        try:
            requests.head(url, timeout=seconds).close()
        except (OSError, urllib3.exceptions.HTTPError) as error:
            if isinstance(error, requests.Timeout) or _could_not_connect(error):
                fault = _describe(error)
                continue
        return None
    return fault


class Downloader:
    """Remembers the hosts that refuse every connection, so that each is waited for once."""

    def __init__(self) -> None:
        self._unreachable: dict[str, str] = {}

    def fetch(self, remote: RemoteFile, path: Path) -> Path:
        """Completes `path`, which may hold the start of the file from an earlier attempt.

        What has arrived stays there if this fails, unless it is the checksum that fails.
        """
        host = host_of(remote.url)
        if host in self._unreachable:
            raise UnavailableError(f"{host} is unreachable ({self._unreachable[host]})")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with _session() as session:
                _fetch_checked(session, remote, path)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            request = getattr(error, "request", None)
            if request and _could_not_connect(error):
                self._unreachable[host_of(request.url)] = _describe(error)
            raise UnavailableError(f"{remote.url}: {_describe(error)}") from None
        return path


def _session() -> requests.Session:
    retry = urllib3.Retry(
        total=RETRIES,
        connect=2,
        other=1,  # mostly a bad certificate, which waiting doesn't mend
        status_forcelist={HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)},
        backoff_factor=BACKOFF_SECONDS,
        retry_after_max=60,
        raise_on_status=False,
    )
    session = requests.Session()
    # A range counts the bytes that are sent, which must therefore be the file's own.
    session.headers["Accept-Encoding"] = "identity"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _fetch_checked(session: requests.Session, remote: RemoteFile, path: Path) -> None:
    transfer = _Transfer(session, remote, path)
    transfer.complete()
    if remote.checksum is None:
        return
    algorithm, expected = remote.checksum
    found = file_digest(path, algorithm)
    if found == expected:
        return
    path.unlink()
    if transfer.has_old_start:
        log.info("%s: the part from before doesn't fit the rest; starting again", remote.url)
        _fetch_checked(session, remote, path)
    else:
        raise UnavailableError(
            f"{remote.url}: wrong {algorithm} checksum: expected {expected}, got {found}"
        )


class _Transfer:
    """One file on its way to `path`, over as many requests as it takes."""

    def __init__(self, session: requests.Session, remote: RemoteFile, path: Path) -> None:
        self._session, self._url, self._path = session, remote.url, path
        self._size = remote.size  # until the server gives its own
        self._version: str | None = None  # the server's name for the content that has arrived
        path.touch()
        self.has_old_start = self._received > 0  # whether the file begins with an earlier attempt

    @property
    def _received(self) -> int:
        return self._path.stat().st_size

    def complete(self) -> None:
        """Gives up after `RETRIES` further requests in a row that get no further into the file."""
        if self._received == self._size:
            return
        furthest, failures = self._received, 0
        while fault := self._request_rest():
            if self._received > furthest:
                furthest, failures = self._received, 0
                continue
            if failures == RETRIES:
                raise UnavailableError(f"{self._url}: {fault}; run the command again to resume")
            time.sleep(BACKOFF_SECONDS * 2**failures)
            failures += 1

    def _request_rest(self) -> str | None:
        """Returns why the file is still not whole, if it isn't."""
        headers = {}
        if self._received:
            headers["Range"] = f"bytes={self._received}-"
            if self._version:
                headers["If-Range"] = self._version
        timeout = (CONNECT_SECONDS, ANSWER_SECONDS)
        with self._session.get(self._url, headers=headers, stream=True, timeout=timeout) as answer:
            if answer.status_code == HTTPStatus.OK:
                self._begin_with(answer)
            elif answer.status_code not in (
                HTTPStatus.PARTIAL_CONTENT,
                HTTPStatus.RANGE_NOT_SATISFIABLE,
            ):
                raise UnavailableError(f"{self._url}: HTTP {answer.status_code} {answer.reason}")
            elif part := self._next_part(answer):
                self._size = int(part["size"]) if part["size"] else self._size
            else:
                self._discard()
                return "the server doesn't send the part that is asked for"
            try:
                self._append(answer)
            except urllib3.exceptions.HTTPError as error:
                return f"the transfer broke off after {self._received} bytes ({_describe(error)})"
        if self._size and self._received < self._size:
            return f"the transfer ended after {self._received} of {self._size} bytes"
        return None

    def _next_part(self, answer: requests.Response) -> re.Match[str] | None:
        """The answer's range, if its bytes follow on from those that have arrived."""
        part = _CONTENT_RANGE.match(answer.headers.get("Content-Range", ""))
        follows = part and int(part["start"]) == self._received and not _is_encoded(answer)
        return part if follows else None

    def _begin_with(self, answer: requests.Response) -> None:
        """The server sends the whole file: it was asked to, ignores ranges, or has a new one."""
        self._discard()
        tag = answer.headers.get("ETag", "")
        is_strong = tag.startswith('"')  # If-Range allows no weak tag
        self._version = tag if is_strong else answer.headers.get("Last-Modified")
        if answer.raw.length_remaining is not None and not _is_encoded(answer):
            self._size = answer.raw.length_remaining

    def _discard(self) -> None:
        self._path.write_bytes(b"")
        self.has_old_start = False

    def _append(self, answer: requests.Response) -> None:
        progress = tqdm(
            desc=self._path.name,
            initial=self._received,
            total=self._size,
            unit="B",
            unit_scale=True,
            leave=False,
            disable=None,  # unless this is a terminal
        )
        with progress, self._path.open("ab") as file:
            # `read1` hands over what has come, where `iter_content` loses an unfinished block.
            while block := answer.raw.read1(_BLOCK_BYTES, decode_content=True):
                progress.update(file.write(block))


def _is_encoded(answer: requests.Response) -> bool:
    return answer.headers.get("Content-Encoding", "identity").lower() != "identity"


def _causes(error: BaseException) -> list[BaseException]:
    """`error`, what led to it, and so on down to the socket's own error."""
    inner = error.__cause__ or error.__context__
    return [error, *_causes(inner)] if inner else [error]


def _could_not_connect(error: BaseException) -> bool:
    """urllib3 counts a refusal and an unknown name as kinds of `ConnectTimeoutError`."""
    kinds = (urllib3.exceptions.ConnectTimeoutError, urllib3.exceptions.ProxyError)
    return any(isinstance(cause, kinds) for cause in _causes(error))


def _describe(error: BaseException) -> str:
    innermost = _causes(error)[-1]
    cause = getattr(innermost, "strerror", None) or str(innermost)
    if isinstance(error, requests.exceptions.ProxyError):
        return f"the proxy failed: {cause}"
    if isinstance(error, requests.exceptions.SSLError):
        return f"{cause}; if your network has its own certificates, set REQUESTS_CA_BUNDLE"
    return cause
