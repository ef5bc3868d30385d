"""Checks a resource's files, compiles them, and puts the result in the data folder."""

import collections
import gzip
import hashlib
import json
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from common.files import files_fingerprint, files_under, staged
from common.formats.compiled import save_corpus
from common.formats.labels import SEMCOR_TOLERANCE, resolve_labels
from common.formats.readers import read_corpus
from common.lexicon.vectors import ZIP_DAMAGE, read_vectors
from common.lexicon.wordnet import compile_wordnet
from common.resources import catalog, load, store
from wsd_tag.arrays import save_arrays
from wsd_tag.errors import WsdError, reading
from wsd_tag.records import targets_of

type _Facts = dict[str, Any]  # what a resource's record says about it


def install(name: str, origin: Path, source: str, scratch: Path, **notes: str) -> None:
    """`origin` is a file, folder or zip. `source` says, with no path, where it came from.

    A zip is unpacked under `scratch`.
    """
    with (
        staged(store.data_dir() / name) as draft,
        tempfile.TemporaryDirectory(dir=scratch) as unpacked,
    ):
        draft.mkdir()
        if name == "wngt":
            origin = _gloss_files(origin, Path(unpacked, name))
        elif name == "oanc" and origin.is_file() and tarfile.is_tarfile(origin):
            with reading(origin, tarfile.TarError, *ZIP_DAMAGE), tarfile.open(origin) as archive:
                archive.extractall(unpacked, filter="data")
            origin = Path(unpacked)
        elif origin.is_file() and name != "vectors":  # vectors are read straight from their file
            origin = _unzip(origin, Path(unpacked, origin.name))
        facts = _compile(name, origin, draft)
        facts |= {"source": source, "fingerprint": _content_fingerprint(draft), **notes}
        if name in catalog.CITATIONS:
            facts["citation"] = catalog.CITATIONS[name]
        (draft / store.RECORD).write_text(json.dumps(facts, indent=1), encoding="utf-8")
        require_replaceable(name)


def require_replaceable(name: str) -> None:
    """Refuses a resource's place if it holds anything but what `install` wrote there."""
    place = store.data_dir() / name
    if place.is_symlink() or place.is_file():
        replaceable = False
    elif store.is_prepared(name):
        replaceable = _content_fingerprint(place) == store.record(name)["fingerprint"]
    else:
        replaceable = not place.exists() or not any(place.iterdir())
    if not replaceable:
        raise WsdError(
            f"{place}: holds files that were not prepared here, and they are left as they are; "
            "move it away, or set WSD_DATA_DIR to another folder"
        )


def _content_fingerprint(folder: Path) -> str:
    """Covers every file, hidden ones too, but the record and what macOS leaves on a visit."""
    files = sorted(parent / name for parent, _, names in folder.walk() for name in names)
    record = folder / store.RECORD
    return files_fingerprint(file for file in files if file != record and file.name != ".DS_Store")


def _unzip(path: Path, folder: Path) -> Path:
    """Unpacks into the new `folder`. Returns that, or the one folder that the zip holds."""
    folder.mkdir()
    with reading(path, *ZIP_DAMAGE), zipfile.ZipFile(path) as archive:
        archive.extractall(folder)  # it drops `..` and roots from names, and makes no links
    inside = [child for child in folder.iterdir() if child.name != "__MACOSX"]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _gloss_files(origin: Path, folder: Path) -> Path:
    """Fills the new `folder` with those of WNGT's four files that `origin` has, uncompressed."""
    folder.mkdir()
    with reading(origin, tarfile.TarError, *ZIP_DAMAGE):
        for name, file in _opened_files(origin):
            plain_name = name.lower().removesuffix(".gz")
            if plain_name in catalog.WNGT_FILES:
                content = gzip.open(file) if name.lower().endswith(".gz") else file  # noqa: SIM115
                with (folder / plain_name).open("wb") as copy:
                    shutil.copyfileobj(content, copy)
    if not any(folder.iterdir()):
        raise WsdError(f"{origin}: holds none of WNGT's {', '.join(catalog.WNGT_FILES)}")
    return folder


def _opened_files(origin: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file's name and content, in a tar archive, a folder at any depth, or a lone file."""
    if origin.is_file() and tarfile.is_tarfile(origin):
        with tarfile.open(origin, "r|*") as archive:
            for member in archive:
                if member.isfile() and (content := archive.extractfile(member)):
                    yield PurePosixPath(member.name).name, content
        return
    for path in files_under(origin):
        with path.open("rb") as file:
            yield path.name, file


def _copy(origin: Path, files: list[Path], draft: Path) -> None:
    """Makes fresh files that only their owner can write: NLTK refuses links and shared files."""
    if not files:
        raise WsdError(f"{origin}: holds none of the files of {draft.name}")
    for file in files:
        copy = draft / file.relative_to(origin)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
        copy.chmod(0o644)


def _matching(folder: Path, pattern: str) -> list[Path]:
    matches = folder.glob(pattern)
    return sorted(path for path in matches if path.is_file() and not path.name.startswith("."))


def _compile(name: str, origin: Path, draft: Path) -> _Facts:
    """Fills the folder `draft` from `origin`."""
    match name:
        case "wordnet":
            return _wordnet(origin, draft)
        case "semcor" | "wngt":
            return _corpus(name, origin, draft)
        case "evaluation":
            return _evaluation(origin, draft)
        case "vectors":
            return _vectors(origin, draft)
        case _:
            return _plain(name, origin, draft)


def _plain(name: str, origin: Path, draft: Path) -> _Facts:
    """A text corpus, or Senseval's lexical samples, whose files are only copied."""
    corpora = catalog.TEXT_CORPORA | {"oanc": catalog.OANC}
    pattern = corpora[name].files if name in corpora else "*.pos"
    _copy(origin, _matching(origin, pattern), draft)
    return {}


def _wordnet(origin: Path, draft: Path) -> _Facts:
    inventory = compile_wordnet(origin)
    _copy(origin, _matching(origin, "*"), draft)
    save_arrays(inventory.arrays, draft / load.COMPILED["wordnet"])
    return {"senses": len(inventory.keys)}


def _corpus(name: str, origin: Path, draft: Path) -> _Facts:
    as_read = read_corpus(origin)
    wordnet = load.inventory("wordnet").value
    sentences, skipped = resolve_labels(as_read, wordnet, origin, SEMCOR_TOLERANCE)
    save_corpus(sentences, draft / load.COMPILED[name])
    if name == "semcor":
        counts = collections.Counter(key for t in targets_of(sentences) for key in t.senses)
        (draft / load.SENSE_COUNTS).write_text(json.dumps(counts), encoding="utf-8")
    return {
        "documents": len({sentence.document for sentence in sentences}),
        "sentences": len(sentences),
        "instances": collections.Counter(target.pos for target in targets_of(sentences)),
        "skipped": skipped,
    }


def _evaluation(origin: Path, draft: Path) -> _Facts:
    whole = next(origin.rglob("ALL.data.xml"), None)
    if whole is None:
        raise WsdError(f"{origin}: not the Evaluation_Datasets folder (no ALL/ALL.data.xml)")
    root = whole.parent.parent
    for file, expected in catalog.EVALUATION_SHA256.items():
        with reading(root / file):
            text = (root / file).read_text(encoding="utf-8-sig")
        found = hashlib.sha256(text.encode()).hexdigest()
        if found != expected:
            raise WsdError(
                f"{root / file}: differs from the published file "
                f"(wrong sha256 checksum: expected {expected}, got {found})"
            )
    _copy(root, [root / file for file in catalog.EVALUATION_SHA256], draft)
    return {}


def _vectors(origin: Path, draft: Path) -> _Facts:
    vectors = read_vectors(origin)
    save_arrays(vectors.to_arrays(), draft / load.COMPILED["vectors"])
    return {"words": len(vectors.words), "width": vectors.matrix.shape[1]}
