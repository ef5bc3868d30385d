"""Every download here is from a server on loopback."""

import hashlib
import http.server
import io
import socket
import threading
import zipfile

import pytest
from nltk.downloader import Downloader as NltkDownloader

from common.errors import WsdError
from common.resources import catalog, download, load, store
from common.resources.prepare import PrepareSettings, prepare


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


ABC = zipped({"abc/rural.txt": "Some text."})
GLOVE = zipped({"glove.txt": "a 1 2\n"})


@pytest.fixture(autouse=True)
def server(monkeypatch, data_dir, tmp_path):
    """Stands in for every upstream host. Returns its files by path, to be changed at will."""
    files = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path in files else 404)
            self.send_header("Content-Length", len(files.get(self.path, b"")))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(files.get(self.path, b"")[: files.get("cut")])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{httpd.server_port}"
        package = f'<package id="abc" url="{url}/abc.zip" sha256_checksum="{sha256(ABC)}"/>'
        files.update({"/index.xml": f"<a>{package}</a>".encode(), "/abc.zip": ABC, "/g.zip": GLOVE})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.setattr(NltkDownloader, "DEFAULT_URL", f"{url}/index.xml")
        monkeypatch.setattr(catalog, "GLOVE_URL", f"{url}/g.zip")
        monkeypatch.setattr(catalog, "GLOVE_SHA256", sha256(GLOVE))
        monkeypatch.setattr(catalog, "EVALUATION_URLS", (f"{url}/gone.zip", f"{url}/sets.zip"))
        yield files
        httpd.shutdown()


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".lock")


def test_upstream(server):
    assert prepare(PrepareSettings(("abc", "vectors"))) == {}
    assert (store.folder("abc") / "rural.txt").read_text() == "Some text."
    vectors, provenance = load.vectors("prepared", 2)
    assert (vectors.words, provenance["source"]) == (["a"], catalog.GLOVE_URL)
    server.clear()
    assert prepare(PrepareSettings(("abc", "vectors"))) == {}


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"/g.zip": ABC}, "wrong sha256"), ({"cut": 20}, "ended after 20 of")],
)
def test_a_bad_download_leaves_nothing(server, data_dir, change, cause):
    server.update(change)
    assert cause in prepare(PrepareSettings(("vectors",)))["vectors"]
    assert visible(data_dir) == []


def test_evaluation_files_are_checked_and_the_mirror_may_fail(server, monkeypatch):
    monkeypatch.setattr(catalog, "EVALUATION_SHA256", {"ALL/ALL.data.xml": sha256(b"right\n")})
    server["/sets.zip"] = zipped({"top/ALL/ALL.data.xml": "wrong\n"})
    assert "wrong checksum" in prepare(PrepareSettings(("evaluation",)))["evaluation"]
    server["/sets.zip"] = zipped({"top/ALL/ALL.data.xml": "right\r\n"})
    assert prepare(PrepareSettings(("evaluation",))) == {}
    assert store.evaluation_file("ALL").read_text() == "right\n"


def test_a_silent_host_is_tried_once_and_conda_stands_in(monkeypatch, tmp_path, data_dir):
    program = tmp_path / "bin" / "micromamba"
    program.parent.mkdir()
    program.write_text(
        '#!/bin/sh\nPATH=/usr/bin:/bin\nwhile [ "$1" != --prefix ]; do shift; done\n'
        'for c in abc webtext; do d="$2/lib/nltk_data/corpora/$c"; mkdir -p "$d"\n'
        'echo "$3" > "$d/a.txt"; chmod 664 "$d/a.txt"; done\n'
    )
    program.chmod(0o755)
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/index.xml"
        monkeypatch.setattr(NltkDownloader, "DEFAULT_URL", url)
        assert prepare(PrepareSettings(("abc", "webtext"))) == {}
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    copy = store.folder("abc") / "a.txt"
    assert copy.read_text().strip() == catalog.NLTK_PACKAGE
    assert (copy.stat().st_mode & 0o777, copy.stat().st_nlink) == (0o644, 1)
    assert store.record("webtext")["source"] == f"conda-forge {catalog.NLTK_PACKAGE}"
    assert visible(data_dir) == ["abc", "webtext"]


def test_a_local_path_wins_zipped_or_not_and_a_bad_one_loses_nothing(tmp_path):
    corpora = tmp_path / "nltk" / "corpora"
    (corpora / "webtext").mkdir(parents=True)
    (corpora / "webtext" / "a.txt").write_text("Folder.")
    (corpora / "abc.zip").write_bytes(zipped({"abc/rural.txt": "Zipped."}))
    prepare(PrepareSettings(("abc",)))
    settings = PrepareSettings(("abc", "webtext"), nltk_data=str(corpora.parent))
    assert prepare(settings) == {}
    assert (store.folder("webtext") / "a.txt").read_text() == "Folder."
    assert store.record("abc")["source"] == "local abc.zip"
    (corpora / "abc.zip").write_bytes(b"not a zip")
    with pytest.raises(WsdError, match=r"abc\.zip: damaged"):
        prepare(settings)
    assert (store.folder("abc") / "rural.txt").read_text() == "Zipped."
    with pytest.raises(WsdError, match="no such file"):
        prepare(PrepareSettings(("vectors",), vectors=str(tmp_path / "absent")))
