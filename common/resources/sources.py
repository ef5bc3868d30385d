"""The two remote sources, upstream and conda-forge: what each offers, and fetching it."""

import functools
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from common.files import fingerprint
from common.resources import catalog, store
from common.resources.catalog import Checksum, CondaPackage, RemoteFile
from common.resources.download import Downloader, UnavailableError, host_of, network_fault
from wsd_tag.errors import WsdError, reading


class Offer(NamedTuple):
    """One way to get a resource."""

    source: str  # as the resource's record will name it
    host: str
    size: int  # bytes to fetch
    room: int  # bytes of disk that fetching and preparing take
    fetch: Callable[[], Path]


def downloads_dir(name: str) -> Path:
    """Holds what has arrived of a resource, from one command to the next, until it is prepared."""
    return store.work_dir() / "downloads" / name


def in_nltk_data(root: Path, name: str) -> Path | None:
    options = (root / "corpora" / name, root / "corpora" / f"{name}.zip")
    return next((path for path in options if path.exists()), None)


def vector_sources(vectors: str) -> list[str]:
    """Each `Offer.source` that gives this choice of vectors."""
    urls = [remote.url for remote in catalog.VECTORS[vectors]]
    is_default = vectors == catalog.DEFAULT_VECTORS
    return [*urls, _conda_source(catalog.VECTORS_PACKAGE)] if is_default else urls


class Upstream:
    """The publishers' own hosts. `names` are the resources that it will be asked for."""

    def __init__(self, names: Sequence[str], vectors: str, scratch: Path) -> None:
        self._vectors, self._scratch = vectors, scratch
        self._downloader = Downloader()
        self._network_fault = network_fault(url for name in names for url in self._urls(name))

    def offers(self, name: str) -> list[Offer]:
        if self._network_fault:
            raise UnavailableError(f"upstream is unreachable ({self._network_fault})")
        if name == "oanc":
            raise UnavailableError("get it from anc.org, and give its path as --oanc")
        if name == "vectors":
            remotes = catalog.VECTORS[self._vectors]
            return [self._offer(name, remote, catalog.PREPARED_VECTORS_SIZE) for remote in remotes]
        if name == "evaluation":
            offers = [self._offer(name, RemoteFile(url), 0) for url in catalog.EVALUATION_URLS]
            size, room = catalog.EVALUATION_SIZE, catalog.EVALUATION_ROOM
            return [offer._replace(size=size, room=room) for offer in offers]
        if name == "wngt":
            offer = self._offer(name, RemoteFile(catalog.WNGT_URL), 0)
            return [offer._replace(size=catalog.WNGT_SIZE, room=catalog.WNGT_ROOM)]
        return [self._nltk_offer(name)]

    def _urls(self, name: str) -> Sequence[str]:
        """The addresses at which the search for a resource starts."""
        if name == "vectors":
            return [remote.url for remote in catalog.VECTORS[self._vectors]]
        if name == "wngt":
            return [catalog.WNGT_URL]
        if name == "oanc":
            return []
        return catalog.EVALUATION_URLS if name == "evaluation" else [_nltk_index_url()]

    def _offer(self, name: str, remote: RemoteFile, unpacked_size: int) -> Offer:
        # Only a checksum can tell that a part from an earlier command belongs to the file.
        home = downloads_dir(name) if remote.checksum else self._scratch
        path = home / fingerprint(remote.checksum or remote.url) / Path(remote.url).name
        received = path.stat().st_size if path.exists() else 0
        size = max((remote.size or 0) - received, 0)
        fetch = functools.partial(self._downloader.fetch, remote, path)
        return Offer(remote.url, host_of(remote.url), size, size + unpacked_size, fetch)

    def _nltk_offer(self, name: str) -> Offer:
        if isinstance(self._nltk_index, WsdError):
            raise self._nltk_index
        if name not in self._nltk_index:
            raise UnavailableError(f"NLTK's index has no {name}")
        package = self._nltk_index[name]
        with reading(_nltk_index_url(), KeyError, ValueError):
            if "sha256_checksum" in package:
                checksum = Checksum("sha256", package["sha256_checksum"])
            else:
                checksum = Checksum("md5", package["checksum"])
            remote = RemoteFile(package["url"], checksum, int(package.get("size", 0)) or None)
            unzipped_size = int(package.get("unzipped_size", 0))
        return self._offer(name, remote, 2 * unzipped_size)  # it is unpacked, and then copied

    @functools.cached_property
    def _nltk_index(self) -> dict[str, dict[str, str]] | WsdError:
        """Each package's attributes. A failure is kept too, so that it is waited for once."""
        url = _nltk_index_url()
        try:
            path = self._downloader.fetch(RemoteFile(url), self._scratch / "index.xml")
            with reading(url, ElementTree.ParseError):
                packages = ElementTree.parse(path).iter("package")
        except WsdError as error:
            return error
        return {package.get("id", ""): package.attrib for package in packages}


def _nltk_index_url() -> str:
    import nltk.downloader  # slow, and seldom needed

    return nltk.downloader.Downloader.DEFAULT_URL


class CondaForge:
    """Packages are unpacked under `scratch`, each of them once."""

    def __init__(self, vectors: str, scratch: Path) -> None:
        self._vectors, self._scratch = vectors, scratch
        self._program = shutil.which("micromamba") or shutil.which("conda")
        self._faults: dict[CondaPackage, str | None] = {}

    def offers(self, name: str) -> list[Offer]:
        if name in catalog.NLTK_RESOURCES:
            package = catalog.NLTK_PACKAGE
        elif name == "vectors" and self._vectors == catalog.DEFAULT_VECTORS:
            package = catalog.VECTORS_PACKAGE
        else:
            return []
        if not self._program:
            raise UnavailableError("neither micromamba nor conda is on the PATH")
        fetch = functools.partial(self._fetch, self._program, package, name)
        return [Offer(_conda_source(package), "conda-forge", package.size, package.room, fetch)]

    def _fetch(self, program: str, package: CondaPackage, name: str) -> Path:
        prefix = self._scratch / package.spec.partition("=")[0]
        if package not in self._faults:
            self._faults[package] = _conda_create(program, package, prefix)
        if fault := self._faults[package]:
            raise UnavailableError(fault)
        path = prefix if name == "vectors" else in_nltk_data(prefix / "lib" / "nltk_data", name)
        if path is None:
            raise UnavailableError(f"{package.spec} has no {name}")
        return path


def _conda_source(package: CondaPackage) -> str:
    return f"conda-forge {package.spec}"


def _conda_create(program: str, package: CondaPackage, prefix: Path) -> str | None:
    """Unpacks the package, without its dependencies, into `prefix`. Returns why it couldn't."""
    options = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    command = [program, "create", *options, "--prefix", str(prefix), package.spec]
    # Its progress goes to our standard error.
    done = subprocess.run(command, stdout=2, stderr=subprocess.PIPE, text=True, check=False)
    if not done.returncode:
        return None
    cause = done.stderr.strip().rpartition("\n")[2]
    return f"{Path(program).name} could not install {package.spec} ({cause})"
