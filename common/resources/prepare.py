"""Gets each resource from a local path, else upstream, else conda-forge."""

import dataclasses
import functools
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import filelock

from common.errors import WsdError, reading
from common.files import files_under, fingerprint
from common.resources import catalog, store
from common.resources.download import Downloader, UnavailableError, conda_install
from common.resources.install import install
from common.settings import Settings, setting

log = logging.getLogger(__name__)
Origin = tuple[Path, str]  # the files, and words for where they came from


@dataclasses.dataclass(frozen=True)
class PrepareSettings(Settings):
    resources: tuple[str, ...] = setting(
        catalog.RESOURCES, "What to prepare.", choices=catalog.RESOURCES
    )
    sources: tuple[str, ...] = setting(
        ("upstream", "conda"),
        "Where to look, in order, for what has no local path; none stays offline.",
        choices=("upstream", "conda", "none"),
    )
    nltk_data: str = setting("", "A local nltk_data folder; its corpora may be zipped.")
    wordnet: str = setting("", "A local WordNet 3.0 dict folder or zip.")
    semcor: str = setting("", "A local SemCor 3.0 folder or zip, in NLTK's XML.")
    evaluation: str = setting("", "A local Evaluation_Datasets folder or zip ($WSD_EVAL_DIR).")
    vectors: str = setting("", "A local GloVe text file or zip, or a spaCy model's folder.")


def prepare(settings: PrepareSettings) -> dict[str, str]:
    """Prepares what is missing. Returns why, for each resource that no source could supply.

    A local path that is wrong is an error, and no other source stands in for it.
    """
    wanted = {*settings.resources, *(["wordnet"] if "semcor" in settings.resources else [])}
    local = {name: _local(name, settings) for name in catalog.RESOURCES if name in wanted}
    root = store.data_dir()
    root.mkdir(parents=True, exist_ok=True)
    failures = {}
    with filelock.FileLock(root / ".lock"):
        for leftover in root.glob(".partial-*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(dir=root, prefix=".partial-") as scratch:
            remote = _Remote(Path(scratch))
            for name, path in local.items():
                if name == "semcor" and not store.is_prepared("wordnet"):
                    failures[name] = "it needs wordnet"
                elif path:
                    _install_local(name, path)
                elif not store.is_prepared(name):
                    causes = remote.install(name, settings.sources)
                    if not store.is_prepared(name):
                        failures[name] = "; ".join(causes) or "no source has it"
    return failures


def _local(name: str, settings: PrepareSettings) -> Path | None:
    named = getattr(settings, name, "") or (name == "evaluation" and store.local_evaluation_dir())
    for path in (named, settings.nltk_data):
        if path and not Path(path).expanduser().exists():
            raise WsdError(f"{path}: no such file or folder")
    if named:
        return Path(named).expanduser()
    if settings.nltk_data and name in catalog.NLTK_RESOURCES:
        return _in_nltk_data(Path(settings.nltk_data).expanduser(), name)
    return None


def _in_nltk_data(root: Path, name: str) -> Path | None:
    options = (root / "corpora" / name, root / "corpora" / f"{name}.zip")
    return next((path for path in options if path.exists()), None)


def _install_local(name: str, path: Path) -> None:
    stats = [(str(file.resolve()), os.stat(file)) for file in files_under(path)]
    stamp = fingerprint([(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats])
    if not store.is_prepared(name) or store.record(name).get("stamp") != stamp:
        log.info("%s: preparing from %s", name, path)
        install(name, path, f"local {path.resolve().name}", stamp=stamp)


class _Remote:
    """Upstream and conda-forge. What they send stays in `scratch` until it is installed."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._downloader = Downloader()
        self._package_failures: dict[str, UnavailableError | None] = {}

    def install(self, name: str, sources: tuple[str, ...]) -> list[str]:
        """Tries each source until one works, and returns the others' reasons."""
        causes = []
        for attempt in self._attempts(name, sources):
            try:
                origin, source = attempt()
                log.info("%s: preparing from %s", name, source)
                install(name, origin, source)
                break
            except WsdError as error:
                causes.append(str(error))
        return causes

    def _attempts(self, name: str, sources: tuple[str, ...]) -> Iterator[Callable[[], Origin]]:
        for source in sources:
            if source == "conda" and name != "evaluation":
                yield functools.partial(self._conda, name)
            elif source == "upstream" and name == "evaluation":
                yield from (functools.partial(self._url, url) for url in catalog.EVALUATION_URLS)
            elif source == "upstream" and name == "vectors":
                checksum = ("sha256", catalog.GLOVE_SHA256)
                yield functools.partial(self._url, catalog.GLOVE_URL, checksum)
            elif source == "upstream":
                yield functools.partial(self._nltk, name)

    def _url(self, url: str, checksum: tuple[str, str] | None = None) -> Origin:
        path = self._scratch / url.rpartition("/")[2]
        return self._downloader.fetch(url, path, checksum), url

    @functools.cached_property
    def _nltk_index(self) -> dict[str, dict[str, str]]:
        from nltk.downloader import Downloader as NltkDownloader

        path, url = self._url(NltkDownloader.DEFAULT_URL)
        with reading(url, ElementTree.ParseError):
            return {p.get("id", ""): p.attrib for p in ElementTree.parse(path).iter("package")}

    def _nltk(self, name: str) -> Origin:
        package = self._nltk_index.get(name, {})
        if "url" not in package:
            raise UnavailableError(f"NLTK's index has no {name}")
        if "sha256_checksum" in package:
            return self._url(package["url"], ("sha256", package["sha256_checksum"]))
        return self._url(package["url"], ("md5", package.get("checksum", "")))

    def _conda(self, name: str) -> Origin:
        package = catalog.VECTORS_PACKAGE if name == "vectors" else catalog.NLTK_PACKAGE
        prefix = self._scratch / package.partition("=")[0]
        if package not in self._package_failures:
            try:
                conda_install(package, prefix)
                self._package_failures[package] = None
            except UnavailableError as error:
                self._package_failures[package] = error
        if failure := self._package_failures[package]:
            raise failure
        path = prefix if name == "vectors" else _in_nltk_data(prefix / "lib" / "nltk_data", name)
        if path is None:
            raise UnavailableError(f"{package} has no {name}")
        return path, f"conda-forge {package}"
