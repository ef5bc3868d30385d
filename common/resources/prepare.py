"""Gets each resource from a local path, else upstream, else conda-forge."""

import contextlib
import dataclasses
import logging
import math
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import filelock

from common.files import files_under, fingerprint
from common.lexicon.vectors import could_hold_vectors
from common.resources import catalog, load, sources, store
from common.resources.install import install, require_replaceable
from common.resources.sources import CondaForge, Offer, Upstream
from wsd_tag.errors import WsdError
from wsd_tag.settings import Settings, setting

log = logging.getLogger(__name__)
_NEEDS_WORDNET = "it needs wordnet"


@dataclasses.dataclass(frozen=True)
class PrepareSettings(Settings):
    resources: tuple[str, ...] = setting(
        catalog.USUAL_RESOURCES, "What to prepare.", choices=catalog.RESOURCES
    )
    sources: tuple[str, ...] = setting(
        ("upstream", "conda"),
        "Where to look, in order, for what has no local path; none stays offline.",
        choices=("upstream", "conda", "none"),
    )
    nltk_data: str = setting("", "A local nltk_data folder; its corpora may be zipped.")
    wordnet: str = setting("", "A local WordNet 3.0 dict folder or zip.")
    semcor: str = setting("", "A local SemCor 3.0 folder or zip, in NLTK's XML.")
    wngt: str = setting(
        "", "A local folder or archive of the Princeton Gloss Corpus, which is then prepared too."
    )
    oanc: str = setting(
        "", "A local folder or archive of the Open American National Corpus's .txt files, likewise."
    )
    evaluation: str = setting("", "A local Evaluation_Datasets folder or zip ($WSD_EVAL_DIR).")
    vectors: str = setting(
        "",
        "en_core_web_lg, glove, or a local GloVe text file or zip, or a spaCy model's folder or "
        "wheel. Without it, prepared vectors stay, and missing ones are en_core_web_lg's.",
    )

    @property
    def wanted(self) -> tuple[str, ...]:
        implied = [name for name in ("wngt", "oanc") if getattr(self, name)]
        return tuple(dict.fromkeys([*self.resources, *implied]))


def prepare(settings: PrepareSettings) -> dict[str, str]:
    """Prepares what is missing. Returns why, for each resource that no source could supply.

    A local path that is wrong is an error, and no other source stands in for it.
    """
    if not _pending(settings):
        return {}  # so a data folder that is complete may be read-only
    with _workspace() as scratch:
        pending = _pending(settings)  # another process may have held the lock
        for name in pending:
            require_replaceable(name)
        local = {name: path for name, path in pending.items() if path}
        # These wait for WordNet, which may be remote.
        local_corpora = {name: local.pop(name) for name in load.COMPILED_CORPORA if name in local}
        for name, path in local.items():
            _install_local(name, path, scratch)
        failures = _install_remote(
            [name for name in pending if not pending[name]], settings, scratch
        )
        for name, path in local_corpora.items():
            if store.is_prepared("wordnet"):
                _install_local(name, path, scratch)
            else:
                failures[name] = _NEEDS_WORDNET
    return failures


@contextlib.contextmanager
def _workspace() -> Iterator[Path]:
    """Waits for any other process that is preparing, and yields an empty scratch folder."""
    store.work_dir().mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(store.work_dir() / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        log.info("Waiting for another process that is preparing %s", store.data_dir())
        lock.acquire()
    scratch = store.work_dir() / "scratch"
    try:
        shutil.rmtree(scratch, ignore_errors=True)  # a killed process leaves it
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _pending(settings: PrepareSettings) -> dict[str, Path | None]:
    """The resources that are not yet as `settings` ask, each with its local path if it has one."""
    wanted = set(settings.wanted)
    if wanted.intersection(load.COMPILED_CORPORA):
        wanted.add("wordnet")
    paths = {name: _local_path(name, settings) for name in catalog.RESOURCES if name in wanted}
    return {name: path for name, path in paths.items() if not _is_current(name, path, settings)}


def _is_current(name: str, path: Path | None, settings: PrepareSettings) -> bool:
    if not store.is_prepared(name):
        return False
    if path:
        return store.record(name).get("stamp") == _stamp(path)
    if name == "vectors" and settings.vectors:
        return store.record(name)["source"] in sources.vector_sources(settings.vectors)
    return True


def _local_path(name: str, settings: PrepareSettings) -> Path | None:
    named = getattr(settings, name, "") or (name == "evaluation" and store.local_evaluation_dir())
    if name == "vectors" and named in catalog.VECTORS and not could_hold_vectors(Path(named)):
        return None
    for path in (named, settings.nltk_data):
        if path and not Path(path).expanduser().exists():
            raise WsdError(f"{path}: no such file or folder")
    if named:
        return Path(named).expanduser()
    if settings.nltk_data and name in catalog.NLTK_RESOURCES:
        return sources.in_nltk_data(Path(settings.nltk_data).expanduser(), name)
    return None


def _stamp(path: Path) -> str:
    """Changes when the files at `path` do, and is quicker than reading them."""
    stats = [(str(file.resolve()), file.stat()) for file in files_under(path)]
    return fingerprint([(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats])


def _install(name: str, origin: Path, source: str, scratch: Path, **notes: str) -> None:
    """Once a resource is there, nothing that was downloaded for it is needed, whole or in part."""
    install(name, origin, source, scratch, **notes)
    shutil.rmtree(sources.downloads_dir(name), ignore_errors=True)


def _install_local(name: str, path: Path, scratch: Path) -> None:
    log.info("%s: preparing from %s", name, path)
    _install(name, path, f"local {path.resolve().name}", scratch, stamp=_stamp(path))


def _install_remote(
    names: Sequence[str], settings: PrepareSettings, scratch: Path
) -> dict[str, str]:
    """Asks each source for what the earlier ones lacked. Returns why, for what none supplied."""
    vectors = settings.vectors or catalog.DEFAULT_VECTORS
    faults: dict[str, list[str]] = {name: [] for name in names}
    for kind in settings.sources:
        if faults and kind == "upstream":
            _install_from(Upstream(list(faults), vectors, scratch), faults, scratch)
        elif faults and kind == "conda":
            _install_from(CondaForge(vectors, scratch), faults, scratch)
    return {
        name: "; ".join(dict.fromkeys(causes)) or "no source has it"
        for name, causes in faults.items()
    }


def _install_from(
    source: Upstream | CondaForge, faults: dict[str, list[str]], scratch: Path
) -> None:
    """`faults` has the missing resources. Each is taken out if it arrives, or gains a cause."""
    offers = {}
    for name in faults:
        try:
            offers[name] = source.offers(name)
        except WsdError as error:
            faults[name].append(str(error))
    _announce(choices[0] for choices in offers.values() if choices)

    for name, choices in offers.items():
        if name in load.COMPILED_CORPORA and not store.is_prepared("wordnet"):
            faults[name].append(_NEEDS_WORDNET)
            continue
        for offer in choices:
            try:
                origin = offer.fetch()
                log.info("%s: preparing from %s", name, offer.source)
                _install(name, origin, offer.source, scratch)
            except WsdError as error:
                faults[name].append(str(error))
            else:
                del faults[name]
                break


def _announce(offers: Iterable[Offer]) -> None:
    """Says what will be fetched, and stops if the disk can't hold it."""
    distinct = {offer.source: offer for offer in offers}.values()
    if not distinct:
        return
    size, room = sum(offer.size for offer in distinct), sum(offer.room for offer in distinct)
    hosts = ", ".join(dict.fromkeys(offer.host for offer in distinct))
    free = shutil.disk_usage(store.data_dir()).free
    if free < room:
        raise WsdError(
            f"{store.data_dir()}: the data from {hosts} needs {_megabytes(room)} of disk, and "
            f"{_megabytes(free)} is free; make room, or set WSD_DATA_DIR to another disk"
        )
    log.info(
        "Fetching %s from %s into %s. It needs %s of disk, and %s is free.",
        _megabytes(size),
        hosts,
        store.data_dir(),
        _megabytes(room),
        _megabytes(free),
    )


def _megabytes(size: int) -> str:
    return f"{math.ceil(size / catalog.MB):,} MB"
