"""The full package. wsd_tag/pyproject.toml installs the tagger alone."""

import re
from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

ROOT = Path(__file__).parent
TAGGER_INIT = (ROOT / "wsd_tag/__init__.py").read_text(encoding="utf-8")
[VERSION] = re.findall(r'^__version__ = "(.+)"$', TAGGER_INIT, re.MULTILINE)
# `common` and `experiments` have no __init__.py, so that they hide no application's own.
PACKAGES = [
    *find_packages(include=["fofe_wsd*", "hcan*", "wsd_tag*"]),
    *find_namespace_packages(include=["common*", "experiments*"]),
]
TENSORFLOW = ">=2.22.1"

setup(
    name="fofe-hcan",
    version=VERSION,
    description="English word sense disambiguation with FOFE and hierarchical co-attention",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    license_files=["LICENSE", "wsd_tag/NOTICE"],
    python_requires=">=3.14,<3.15",  # TensorFlow has no build for 3.15
    packages=PACKAGES,
    package_data={
        "common.resources": ["sample/*"],
        "wsd_tag": ["NOTICE", "py.typed", "*.npz", "*/*.npz", "*/*.md"],
        "experiments": ["configs/*.cfg", "results/*.*", "results/departures/*"],
    },
    entry_points={
        "console_scripts": ["wsd-tag = wsd_tag.command.tag:command"],
        "spacy_factories": ["wsd = wsd_tag.spacy_component:make_component"],
        "wsd_tag.kinds": ["fofe_wsd = fofe_wsd", "hcan = hcan"],
    },
    install_requires=[
        "absl-py>=2.5",
        "filelock>=4.7",
        "importlib_resources>=7.1",  # tensorflow-datasets needs it and doesn't say so
        "keras>=3.16",
        "lxml>=6.2",
        "matplotlib>=3.11",
        "msgpack>=1.2",
        "nltk>=3.10",
        "numpy>=2.5,<2.6",  # TensorFlow 2.22 doesn't import with 2.6, and doesn't say so
        "pillow>=13.1",
        "platformdirs>=4.16",
        "requests>=2.34",
        "scikit-learn>=1.10",
        "scipy>=1.18",
        "tensorboard>=2.22",
        "tensorflow-datasets>=4.9.10",
        f"tensorflow{TENSORFLOW}",
        "threadpoolctl>=3.8",
        "tqdm>=4.70",
        "urllib3>=2.8",
    ],
    extras_require={
        "gpu": [f"tensorflow[and-cuda]{TENSORFLOW}"],
        "accurate": [
            "ctranslate2>=4.9",
            "huggingface_hub>=2.9",
            "ml_dtypes>=0.7",
            "safetensors>=0.8",
            "tokenizers>=1.0",
        ],
        "spacy": ["spacy>=3.8"],
        "jax": ["jax>=0.12"],
        "test": [
            "build",
            "dask[distributed]",
            "hypothesis",
            "import-linter",
            "mypy",
            "pandas",
            "pytest",
            "pytest-xdist",
            "ruff",
            "twine",
        ],
        "benchmark": ["torch>=2.16"],
    },
)
