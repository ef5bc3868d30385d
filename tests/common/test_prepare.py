"""Every download here is from a server on loopback."""

import gzip
import io
import logging
import shutil
import tarfile
import zipfile

import pytest
import urllib3

from common.resources import catalog, load, sources, store
from common.resources.prepare import PrepareSettings, prepare
from tests import loopback
from tests.loopback import WHEEL, sha256, zipped
from wsd_tag.errors import WsdError

PUBLISHED_VECTORS = catalog.VECTORS
VECTORS_ONLY = PrepareSettings(("vectors",))


@pytest.fixture(autouse=True)
def server(monkeypatch, data_dir, tmp_path):
    with loopback.upstream(monkeypatch, tmp_path / "bin") as server:
        yield server


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "lock"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_each_address_of_vectors_has_its_own_checksum_and_a_fixed_version():
    remotes = [remote for choice in PUBLISHED_VECTORS.values() for remote in choice]
    assert len({remote.checksum.digest for remote in remotes}) == len(remotes) == 3
    assert not [remote for remote in remotes if "/main/" in remote.url]


def test_upstream_is_fetched_once_and_leaves_no_downloads(server):
    settings = PrepareSettings(("semcor", "abc", "evaluation", "vectors"))
    assert prepare(settings) == {}
    assert (store.folder("abc") / "rural.txt").read_text().startswith("The money")
    assert load.inventory("wordnet").value.keys == ["bank%1:17:01::", "bank%1:14:00::"]
    assert (len(load.corpus("semcor").value), len(load.corpus("ALL").value)) == (40, 10)
    vectors, provenance = load.vectors("prepared", 3)
    assert dict(zip(vectors.words, vectors.matrix.tolist(), strict=True)) == loopback.VECTORS
    assert provenance["source"] == server.url + WHEEL
    assert contents(store.work_dir()) == {}
    server.requests.clear()
    assert (prepare(settings), server.requests) == ({}, [])


GLOSSES = b"""<?xml version="1.0"?><!DOCTYPE wordnet SYSTEM "glosstag.dtd"><wordnet>
<synset id="v1"><gloss desc="text"><text>not this</text></gloss><gloss desc="wsd">
 <def><wf pos="VB"><id sk="purposefully_ignored%0:00:00::"/>put</wf><wf pos="IN">in</wf>
  <cf coll="a" pos="NN"><glob coll="a"><id coll="a" sk="bank%1:14:00::"/></glob>savings</cf>
  <cf coll="a" pos="NN">bank</cf><wf>;</wf></def>
 <ex><qf><wf>muddy</wf><wf>
  <id sk="bank%1:17:01::"/><id sk="bank%1:14:00::"/>banks</wf></qf></ex>
</gloss></synset></wordnet>"""


def test_wngt_comes_only_when_it_is_asked_for(server, tmp_path):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as tar:
        tar.add(write(tmp_path / "a", GLOSSES), "WordNet-3.0/glosstag/merged/verb.xml")
        tar.add(write(tmp_path / "b", b"<other/>"), "WordNet-3.0/glosstag/standoff/0/a.xml")
    server.files[loopback.GLOSSTAG] = archive.getvalue()
    assert "wngt" not in PrepareSettings().wanted
    with pytest.raises(WsdError, match="prepare_data --resources=wngt"):
        load.corpus("wngt")
    assert prepare(PrepareSettings(("wngt",))) == {}
    definition, example = fetched = load.corpus("wngt").value
    assert definition[:3] == ("v1", ("put", "in", "savings_bank"), ("VB", "IN", "NN"))
    assert definition.targets == (("v1.s000.t000", 2, "bank", "n", ("bank%1:14:00::",)),)
    assert (example.words, len(example.targets[0].senses)) == (("muddy", "banks"), 2)

    folder = write(tmp_path / "copy/VERB.xml.gz", gzip.compress(GLOSSES)).parent
    assert prepare(PrepareSettings(("wordnet",), wngt=str(folder))) == {}
    assert load.corpus("wngt").value == fetched
    assert store.record("wngt")["source"] == "local copy"
    cut = write(tmp_path / "cut.tar.bz2", archive.getvalue()[:-30])
    for path in (cut, tmp_path / "b", write(tmp_path / "verb.xml.gz", b"plain")):
        with pytest.raises(WsdError, match=path.name):
            prepare(PrepareSettings(("wordnet",), wngt=str(path)))
    assert load.corpus("wngt").value == fetched


def test_nltks_sha256_is_preferred_to_its_md5(server):
    index = server.files["/index.xml"]
    server.files["/index.xml"] = index.replace(b'id="abc"', b'id="abc" sha256_checksum="00"')
    assert "wrong sha256 checksum: expected 00," in prepare(PrepareSettings(("abc",)))["abc"]


def test_glove_is_a_choice_and_prepared_vectors_stay(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "glove").mkdir()  # holds no vectors, so it doesn't hide the name
    glove = PrepareSettings(("vectors",), vectors="glove")
    prepare(VECTORS_ONLY)
    second = server.files.pop("/second/glove.zip")
    server.files["/first/glove.zip"] = second
    assert "wrong sha256" in prepare(glove)["vectors"]
    assert store.record("vectors")["source"] == server.url + WHEEL

    server.files["/second/glove.zip"] = second
    assert prepare(glove) == {}
    server.requests.clear()
    assert (prepare(glove), prepare(VECTORS_ONLY), server.requests) == ({}, {}, [])
    assert load.vectors("prepared", 2).value.words == ["a"]
    prepare(PrepareSettings(("vectors",), vectors="en_core_web_lg"))
    assert store.record("vectors")["source"] == server.url + WHEEL


def test_a_failed_checksum_leaves_nothing(server, data_dir):
    right, wrong = server.files[WHEEL], loopback.wheel({"a": [1]})
    server.files[WHEEL] = wrong
    assert f"expected {sha256(right)}, got {sha256(wrong)}" in prepare(VECTORS_ONLY)["vectors"]
    assert contents(data_dir) == {}


def test_the_next_command_resumes_after_ctrl_c(server, monkeypatch):
    read = urllib3.HTTPResponse.read1

    def read_100_bytes(response, _, **options):
        if response.tell():
            raise KeyboardInterrupt
        return read(response, 100, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(urllib3.HTTPResponse, "read1", read_100_bytes)
        prepare(VECTORS_ONLY)
    assert prepare(VECTORS_ONLY) == {}
    assert server.requests == [(WHEEL, None), (WHEEL, "bytes=100-")]


def test_size_and_place_are_told_and_the_disk_is_checked(server, data_dir, monkeypatch, caplog):
    [wheel] = catalog.VECTORS["en_core_web_lg"]
    catalog.VECTORS["en_core_web_lg"] = (wheel._replace(size=400_000_000),)
    usage = shutil.disk_usage(data_dir.parent)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=500_000_000))
    with pytest.raises(WsdError, match="needs 710 MB of disk, and 500 MB is free"):
        prepare(VECTORS_ONLY)
    assert server.requests == []

    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=800_000_000))
    with caplog.at_level(logging.INFO, "common"):
        assert prepare(VECTORS_ONLY) == {}
    host = server.url.removeprefix("http://")
    assert caplog.messages[0].startswith(f"Fetching 400 MB from {host} into {data_dir}.")


def test_evaluation_files_are_checked_and_the_mirror_may_fail(server, monkeypatch):
    monkeypatch.setattr(catalog, "EVALUATION_SHA256", {"ALL/ALL.data.xml": sha256(b"right\n")})
    server.files[loopback.EVALUATION] = zipped({"top/ALL/ALL.data.xml": "wrong\n"})
    digests = f"expected {sha256(b'right\n')}, got {sha256(b'wrong\n')}"
    assert digests in prepare(PrepareSettings(("evaluation",)))["evaluation"]
    server.files[loopback.EVALUATION] = zipped({"top/ALL/ALL.data.xml": "right\r\n"})
    assert prepare(PrepareSettings(("evaluation",))) == {}
    assert store.evaluation_file("ALL").read_text() == "right\n"


def test_without_a_network_conda_stands_in(server, monkeypatch, tmp_path):
    script = (
        '#!/bin/sh\nPATH=/usr/bin:/bin\nwhile [ "$1" != --prefix ]; do shift; done\n'
        'for c in abc webtext; do d="$2/lib/nltk_data/corpora/$c"; mkdir -p "$d"\n'
        'echo "$3" >> "$d/a.txt"; chmod 664 "$d/a.txt"; done\n'
    )
    write(tmp_path / "bin" / "micromamba", script.encode()).chmod(0o755)
    monkeypatch.setattr(catalog, "NLTK_PACKAGE", catalog.NLTK_PACKAGE._replace(room=0))
    monkeypatch.setattr(sources, "network_fault", lambda _: "timed out")
    failures = prepare(PrepareSettings(("abc", "webtext", "vectors"), vectors="glove"))
    assert (failures, server.requests) == ({"vectors": "upstream is unreachable (timed out)"}, [])
    copy = store.folder("webtext") / "a.txt"
    assert copy.read_text() == "nltk_data=2022.05.27\n"
    assert (copy.stat().st_mode & 0o777, copy.stat().st_nlink) == (0o644, 1)
    assert store.record("abc")["source"] == "conda-forge nltk_data=2022.05.27"
    assert contents(store.work_dir()) == {}


def test_a_local_path_wins_zipped_or_not_and_a_bad_one_loses_nothing(tmp_path):
    corpora = tmp_path / "nltk[1]*" / "corpora"
    write(corpora / "webtext" / "a.txt", b"Folder.")
    write(corpora / "abc.zip", zipped({"abc/rural.txt": "Zipped.", "__MACOSX/abc/._a.txt": ""}))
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


def test_a_local_semcor_waits_for_wordnet(server, tmp_path):
    semcor = str(write(tmp_path / "semcor", server.files["/semcor.zip"]))
    offline = PrepareSettings(("semcor",), sources=("none",), semcor=semcor)
    assert prepare(offline) == {"wordnet": "no source has it", "semcor": "it needs wordnet"}
    assert prepare(PrepareSettings(("semcor",), semcor=semcor)) == {}
    assert store.record("semcor")["documents"] == 40


def test_a_zip_writes_nothing_outside_its_folder(tmp_path):
    outside = tmp_path / "outside.txt"
    names = ["rural.txt", str(outside), *("../" * depth + outside.name for depth in range(1, 7))]
    write(tmp_path / "nltk" / "corpora" / "abc.zip", zipped(dict.fromkeys(names, "Text.")))
    assert prepare(PrepareSettings(("abc",), nltk_data=str(tmp_path / "nltk"))) == {}
    assert list(tmp_path.rglob(outside.name)) == [store.folder("abc") / outside.name]


@pytest.mark.parametrize("own", ["vectors", "vectors/mine.txt", "vectors/source.json"])
def test_a_users_files_in_a_resources_place_are_kept(server, data_dir, own):
    write(data_dir / own, b"{}")
    with pytest.raises(WsdError, match="set WSD_DATA_DIR to another folder"):
        prepare(PrepareSettings(("vectors",), vectors="glove"))
    assert (contents(data_dir), server.requests) == ({own: b"{}"}, [])


@pytest.mark.parametrize("added", ["mine.txt", ".notes/mine.txt"])
def test_files_added_to_a_prepared_resource_are_kept(data_dir, added):
    prepare(VECTORS_ONLY)
    mine = write(data_dir / "vectors" / added, b"a 1 2\n")
    before = contents(data_dir)
    with pytest.raises(WsdError, match="not prepared here"):
        prepare(PrepareSettings(("vectors",), vectors=str(mine)))
    assert contents(data_dir) == before


def test_the_data_folder_may_hold_a_users_files_and_local_paths(server, data_dir):
    for own in (".partial-x/draft.txt", ".partial-y", ".lock", "downloads/a.zip"):
        write(data_dir / own, b"mine")
    with zipfile.ZipFile(write(data_dir / "wordnet.zip", server.files["/wordnet.zip"])) as archive:
        archive.extractall(data_dir / "mine")
    before = contents(data_dir)
    for local in ("wordnet.zip", "mine/wordnet"):
        assert prepare(PrepareSettings(("wordnet",), wordnet=str(data_dir / local))) == {}
    assert store.record("wordnet")["source"] == "local wordnet"
    assert before.items() <= contents(data_dir).items()
