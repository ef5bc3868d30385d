"""Every download here is from a server on loopback."""

import gzip
import random
import socket
import threading

import pytest

from common.resources import download
from common.resources.catalog import RemoteFile
from common.resources.download import Downloader, UnavailableError, network_fault
from tests import loopback

CONTENT = random.Random(0).randbytes(1000)
OTHER = CONTENT[::-1]


@pytest.fixture
def server(monkeypatch):
    with loopback.serving(monkeypatch) as server:
        server.remote = loopback.publish(server, "/file", CONTENT)
        yield server


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.fixture
def closed_url():
    """An address that refuses connections: its port is taken, but nothing listens."""
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{taken.getsockname()[1]}"


def ranges(server):
    return [asked for _, asked in server.requests]


def status(code, **headers):
    return lambda handler: handler.send(code, headers=headers)


def cut(size):
    return lambda handler: handler.send_file(size)


def hang_up(handler):
    handler.connection.shutdown(socket.SHUT_RDWR)


def keep_silent(handler):
    handler.rfile.read()  # until the client gives up


def ignore_range(handler):
    handler.send(200, CONTENT)


def omit_length(handler):
    handler.send(200, CONTENT, {"Content-Length": None}, cut=400)


def send_short_range(handler):
    handler.send(206, CONTENT[300:500], {"Content-Range": "bytes 300-499/1000"})


def send_wrong_range(handler):
    handler.send(206, CONTENT[100:], {"Content-Range": "bytes 100-999/1000"})


def compress(handler):
    handler.send(200, gzip.compress(CONTENT), {"Content-Encoding": "gzip"})


def compress_range(handler):
    packed = gzip.compress(CONTENT)
    part = f"bytes 300-{len(packed) - 1}/{len(packed)}"
    handler.send(206, packed[300:], {"Content-Encoding": "gzip", "Content-Range": part})


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        ([status(429), status(500), status(503), hang_up], [0] * 5),
        (
            [status(302, Location="/file"), cut(300), status(302, Location="/file")],
            [0, 0, 300, 300],
        ),
        ([cut(100)] * 9, range(0, 1000, 100)),
        ([cut(300), ignore_range], [0, 300]),
        ([omit_length], [0, 400]),
        ([cut(300), send_short_range], [0, 300, 500]),
        ([cut(300), send_wrong_range], [0, 300, 0]),
        ([compress], [0]),
        ([cut(300), compress_range], [0, 300, 0]),
    ],
)
def test_a_download_outlasts_faults(server, path, faults, starts):
    server.faults += faults
    assert Downloader().fetch(server.remote, path).read_bytes() == CONTENT
    assert ranges(server) == [f"bytes={start}-" if start else None for start in starts]


@pytest.mark.parametrize(
    ("earlier", "asked"),
    [
        (CONTENT[:300], ["bytes=300-"]),
        (CONTENT, []),
        (OTHER[:300], ["bytes=300-", None]),
        (OTHER, [None]),
        (CONTENT + b"more", ["bytes=1004-", None]),
    ],
    ids=["start", "whole", "another start", "another whole", "too long"],
)
def test_an_earlier_part_is_used_if_it_fits(server, path, earlier, asked):
    path.write_bytes(earlier)
    assert Downloader().fetch(server.remote, path).read_bytes() == CONTENT
    assert ranges(server) == asked


def test_a_file_that_changes_midway_is_not_spliced(server, path):
    def cut_and_change(handler):
        handler.send_file(300)
        server.files["/file"] = OTHER

    server.faults.append(cut_and_change)
    assert Downloader().fetch(RemoteFile(server.remote.url), path).read_bytes() == OTHER


@pytest.mark.parametrize("served", [OTHER, b"<html>Sign in</html>"], ids=["same size", "shorter"])
def test_a_failed_checksum_keeps_nothing_and_gives_both_digests(server, path, served):
    server.files["/file"] = served
    digests = f"expected {loopback.sha256(CONTENT)}, got {loopback.sha256(served)}"
    with pytest.raises(UnavailableError, match=digests):
        Downloader().fetch(server.remote, path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [(status(404), "HTTP 404", 1), (status(503), "HTTP 503", 6), (cut(0), "broke off", 6)],
)
def test_retries_end_and_leave_the_host_in_use(server, path, fault, cause, requests):
    server.faults += [fault] * requests
    downloader = Downloader()
    with pytest.raises(UnavailableError, match=cause):
        downloader.fetch(server.remote, path)
    assert len(server.requests) == requests
    assert downloader.fetch(server.remote, path).read_bytes() == CONTENT


def test_pauses_double_and_follow_the_server(server, path, monkeypatch):
    pauses = []
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0.5)
    monkeypatch.setattr(download.time, "sleep", pauses.append)
    server.faults += [status(429, **{"Retry-After": 7}), status(502), hang_up, cut(0), cut(0)]
    Downloader().fetch(server.remote, path)
    assert pauses == [7, 1, 2, 0.5, 1]


def test_one_slow_answer_is_asked_for_again(server, path, monkeypatch):
    monkeypatch.setattr(download, "ANSWER_SECONDS", 0.3)
    server.faults.append(keep_silent)
    assert Downloader().fetch(server.remote, path).read_bytes() == CONTENT


def test_a_host_that_refuses_is_tried_once(server, path, closed_url):
    downloader = Downloader()
    with pytest.raises(UnavailableError, match="/a: Connection refused"):
        downloader.fetch(RemoteFile(f"{closed_url}/a"), path)
    with pytest.raises(UnavailableError, match="is unreachable"):
        downloader.fetch(RemoteFile(f"{closed_url}/b"), path)


def test_the_environments_proxy_is_used(server, path, closed_url, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    server.files[f"{closed_url}/a"] = CONTENT
    assert network_fault([f"{closed_url}/a"]) is None
    assert Downloader().fetch(RemoteFile(f"{closed_url}/a"), path).read_bytes() == CONTENT


def test_there_is_a_network_if_any_host_answers(server, closed_url, monkeypatch):
    assert network_fault([closed_url]) == "Connection refused"
    assert network_fault([closed_url, server.url]) is None

    answers = [keep_silent, status(200)]
    monkeypatch.setattr(loopback.Handler, "do_HEAD", lambda handler: answers.pop(0)(handler))
    monkeypatch.setattr(download, "PROBE_SECONDS", (0.2, 30))
    assert network_fault([server.url]) is None


def test_a_name_lookup_that_hangs_is_not_waited_for(server, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(download, "PROBE_SECONDS", (0.05,))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    assert network_fault([server.url]) == "timed out"
    released.set()
