"""An application that embeds the tagger, and has its own `common` and `experiments`.

python application.py light|full package|folder RUNS

The first argument says which distribution is installed, and the second what those two are. RUNS
holds a fast and an HCAN run folder.
"""

import contextlib
import importlib.util
import multiprocessing
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path

import wsd_tag

TEXT = "She paid the money into the bank."
HEAVY_LIBRARIES = ("tensorflow", "keras", "sklearn", "scipy", "matplotlib")


@contextlib.contextmanager
def refused(*phrases: str) -> Iterator[None]:
    try:
        yield
    except wsd_tag.WsdError as error:
        assert all(phrase in str(error) for phrase in phrases), error
    else:
        raise AssertionError(f"no error with {phrases}")


def check_own_packages() -> None:
    for name in ("common", "experiments"):
        assert importlib.import_module(f"{name}.own").OWNER == "the application"


def check_tagging(runs: Path) -> None:
    tagger = wsd_tag.load()
    words = tagger.tag(TEXT)
    assert words[-1].sense_key == "bank%1:14:00::"
    assert len(pickle.dumps(words[-1])) < 1000

    fast = wsd_tag.load(runs / "fast")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(tagger.tag, [TEXT]).get(300) == words
        assert pool.apply_async(fast.tag, [TEXT]).get(300) == fast.tag(TEXT) != []


def check_light(runs: Path) -> None:
    for name in (*HEAVY_LIBRARIES, "fofe_wsd", "hcan"):
        assert importlib.util.find_spec(name) is None, name
    with refused("the model hcan", "fofe-hcan"):
        wsd_tag.load(runs / "hcan")

    import nltk

    nltk.data.path.clear()  # the machine may have a WordNet
    with refused("python -m nltk.downloader wordnet"):
        wsd_tag.lesk(TEXT.split(), "bank")


def check_full(runs: Path, form: str) -> None:
    if form == "package":  # Python takes no part of a package from anywhere else
        with refused("the model hcan", "hidden by", str(Path(__file__).parent)):
            wsd_tag.load(runs / "hcan")
    else:
        assert "hcan" not in sys.modules  # so it is found by its entry point
        assert wsd_tag.load(runs / "hcan").tag(TEXT)[-1].lemma == "bank"

    import fofe_wsd

    assert fofe_wsd.load().tag(TEXT) == wsd_tag.load().tag(TEXT)


if __name__ == "__main__":
    install, form, runs = sys.argv[1:]
    assert Path(wsd_tag.__file__).is_relative_to(sys.prefix)
    check_tagging(Path(runs))
    if install == "light":
        check_light(Path(runs))
    else:
        check_full(Path(runs), form)
    check_own_packages()
    print(f"The {install} install works beside the application's own {form}s.")
