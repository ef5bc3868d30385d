"""Fetching files over HTTP and packages from conda-forge."""

import http.client
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from tqdm import tqdm

from common.errors import WsdError
from common.files import file_digest, staged

CONNECT_SECONDS = 4  # for a host to answer at all
STALL_SECONDS = 60  # for a transfer to go on


class UnavailableError(WsdError):
    """One source can't supply a resource, though another may."""


class Downloader:
    """Remembers the hosts that didn't answer, so that each costs one timeout."""

    def __init__(self) -> None:
        self._unreachable: dict[str, object] = {}

    def fetch(self, url: str, path: Path, checksum: tuple[str, str] | None = None) -> Path:
        """Saves `url` as `path`, whole or not at all. `checksum` is (algorithm, hex digest)."""
        self._probe(url)
        with staged(path) as draft:
            try:
                _transfer(url, draft)
            except (OSError, http.client.HTTPException) as error:
                raise UnavailableError(f"{url}: {error}") from None
            if checksum and file_digest(draft, checksum[0]) != checksum[1]:
                raise UnavailableError(f"{url}: the download has the wrong {checksum[0]} checksum")
        return path

    def _probe(self, url: str) -> None:
        host = urllib.parse.urlsplit(url).netloc
        if host not in self._unreachable:
            try:
                request = urllib.request.Request(url, method="HEAD")
                urllib.request.urlopen(request, timeout=CONNECT_SECONDS).close()
            except urllib.error.HTTPError as answer:
                answer.close()
            except (OSError, http.client.HTTPException) as error:
                self._unreachable[host] = getattr(error, "reason", error)
        if host in self._unreachable:
            raise UnavailableError(f"{host} is unreachable ({self._unreachable[host]})")


def _transfer(url: str, path: Path) -> None:
    with urllib.request.urlopen(url, timeout=STALL_SECONDS) as response, path.open("wb") as file:
        size = response.length
        with tqdm.wrapattr(file, "write", total=size, desc=path.name, leave=False) as counted:
            shutil.copyfileobj(response, counted, 1 << 18)
        if size is not None and file.tell() != size:
            raise OSError(f"the transfer ended after {file.tell()} of {size} bytes")


def conda_install(package: str, prefix: Path) -> None:
    """Unpacks a conda-forge package, without its dependencies, into `prefix`."""
    program = shutil.which("micromamba") or shutil.which("conda")
    if not program:
        raise UnavailableError("neither micromamba nor conda is on the PATH")
    options = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    command = [program, "create", *options, "--prefix", str(prefix), package]
    # Its progress goes to our standard error.
    done = subprocess.run(command, stdout=2, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise UnavailableError(f"{Path(program).name} could not install {package} ({cause})")
