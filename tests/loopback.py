"""A server on loopback that stands in for every upstream host, with tiny data in their layouts."""

import contextlib
import hashlib
import http.server
import io
import json
import threading
import zipfile

import msgpack
import numpy as np
from nltk.downloader import Downloader as NltkDownloader

from common.lexicon.vectors import spacy_key
from common.resources import catalog, download
from common.resources.catalog import Checksum, RemoteFile

WHEEL = "/en_core_web_lg-3.8.0-py3-none-any.whl"
EVALUATION = "/WSD_Unified_Evaluation_Datasets.zip"
GLOSSTAG = "/WordNet-3.0-glosstag.tar.bz2"
VECTORS = {"the": [1, 1, 0], "bank": [0, 1, 1], "river": [4, 0, 0], "money": [0, 0, 4]}
SENSES = {"river": "1:17:01::", "money": "1:14:00::"}  # of bank, by the word before it


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves the server's `files`. Each GET first uses up one of its `faults`, if any is left."""

    def do_HEAD(self):
        self.send(200)

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Range"]))
        answer = self.server.faults.pop(0) if self.server.faults else Handler.send_file
        answer(self)

    def send_file(self, cut=None):
        content = self.server.files.get(self.path)
        if content is None:
            return self.send(404)
        headers = {"ETag": f'"{sha256(content)}"'}
        is_same = self.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
        if not (self.headers["Range"] and is_same):
            return self.send(200, content, headers, cut)
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if start >= len(content):
            return self.send(416, headers={"Content-Range": f"bytes */{len(content)}"})
        headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return self.send(206, content[start:], headers, cut)

    def send(self, status, body=b"", headers=None, cut=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(monkeypatch):
    """Yields a server with no files. Retries don't wait, and no proxy is in the way."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {}, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@contextlib.contextmanager
def upstream(monkeypatch, programs):
    """Yields a server to which the whole catalogue points. `programs` becomes the PATH."""
    with serving(monkeypatch) as server:
        corpora = {
            "wordnet": _wordnet(),
            "semcor": _semcor(),
            "abc": {"rural.txt": "The money is in the bank by the river.\n"},
        }
        packages = ""
        for name, files in corpora.items():
            content = zipped({f"{name}/{file}": text for file, text in files.items()})
            server.files[f"/{name}.zip"] = content
            packages += (
                f'<package id="{name}" url="{server.url}/{name}.zip" size="{len(content)}" '
                f'unzipped_size="1000000" checksum="{hashlib.md5(content).hexdigest()}"/>'
            )
        index = f"<nltk_data><packages>{packages}</packages></nltk_data>"
        server.files["/index.xml"] = index.encode()
        monkeypatch.setattr(NltkDownloader, "DEFAULT_URL", f"{server.url}/index.xml")

        glove = {"glove.42B.300d.txt": "a 1 2\n"}
        vectors = {
            "en_core_web_lg": (publish(server, WHEEL, wheel(VECTORS)),),
            "glove": (
                publish(server, "/first/glove.zip", zipped(glove)),
                publish(server, "/second/glove.zip", zipped(glove, zipfile.ZIP_DEFLATED)),
            ),
        }
        monkeypatch.setattr(catalog, "VECTORS", vectors)

        sets = _evaluation_sets()
        top = "WSD_Unified_Evaluation_Datasets"
        server.files[EVALUATION] = zipped({f"{top}/{name}": text for name, text in sets.items()})
        digests = {name: sha256(text.encode()) for name, text in sets.items()}
        monkeypatch.setattr(catalog, "EVALUATION_SHA256", digests)
        urls = (f"{server.url}/gone{EVALUATION}", server.url + EVALUATION)
        monkeypatch.setattr(catalog, "EVALUATION_URLS", urls)
        monkeypatch.setattr(catalog, "WNGT_URL", server.url + GLOSSTAG)
        monkeypatch.setenv("PATH", str(programs))
        yield server


def publish(server, path, content):
    server.files[path] = content
    return RemoteFile(server.url + path, Checksum("sha256", sha256(content)), len(content))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def zipped(files, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def wheel(vectors):
    vocab = "en_core_web_lg/en_core_web_lg-3.8.0/vocab"
    rows = {spacy_key(word): row for row, word in enumerate(vectors)}
    matrix = io.BytesIO()
    np.save(matrix, np.array(list(vectors.values()), np.float32))
    files = {
        "en_core_web_lg-3.8.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
        f"{vocab}/key2row": msgpack.packb(rows),
        f"{vocab}/strings.json": json.dumps(sorted(vectors)),
        f"{vocab}/vectors": matrix.getvalue(),
    }
    return zipped(files, zipfile.ZIP_DEFLATED)


def _wordnet():
    parts = ("noun", "verb", "adj", "adv")
    files = {f"data.{part}": "  1 WordNet 3.0 Copyright\n" for part in parts}
    files |= {f"{part}.exc": "" for part in parts} | {"index.sense": ""}
    for rank, (clue, sense) in enumerate(SENSES.items(), 1):
        files["data.noun"] += f'{rank:08} 03 n 01 bank 0 000 | of the {clue}; "a {clue} bank"\n'
        files["index.sense"] += f"bank%{sense} {rank:08} {rank} 0\n"
    return files


def _semcor():
    files = {}
    for number, (clue, sense) in enumerate([*SENSES.items()] * 20):
        files[f"brown1/tagfiles/br-a{number:02}.xml"] = (
            f'<contextfile><context filename="br-a{number:02}"><p><s snum="1">'
            f'<wf pos="CD">{number}</wf><wf pos="DT">the</wf><wf pos="NN">{clue}</wf>'
            f'<wf pos="NN" lemma="bank" lexsn="{sense}">bank</wf></s></p></context></contextfile>'
        )
    return files


def _evaluation_sets():
    parts = ("senseval2", "senseval3", "semeval2007", "semeval2013", "semeval2015")
    documents = {part: ["d000"] for part in parts} | {"ALL": [f"{part}.d000" for part in parts]}
    files = {}
    for name, ids in documents.items():
        texts = keys = ""
        for document in ids:
            texts += f'<text id="{document}">'
            for number, (clue, sense) in enumerate(SENSES.items()):
                sentence = f"{document}.s{number:03}"
                texts += (
                    f'<sentence id="{sentence}"><wf lemma="{clue}" pos="NOUN">{clue}</wf>'
                    f'<instance id="{sentence}.t000" lemma="bank" pos="NOUN">bank</instance>'
                    "</sentence>"
                )
                keys += f"{sentence}.t000 bank%{sense}\n"
            texts += "</text>"
        files[f"{name}/{name}.data.xml"] = f'<corpus lang="en">{texts}</corpus>\n'
        files[f"{name}/{name}.gold.key.txt"] = keys
    return files
