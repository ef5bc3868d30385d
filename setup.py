from pathlib import Path

from setuptools import find_packages, setup

PACKAGES = ("common", "fofe_wsd", "hcan", "experiments")
TENSORFLOW = ">=2.22,<2.23"

setup(
    name="fofe-hcan",
    version="0.2.0",
    description="English word sense disambiguation with FOFE and hierarchical co-attention",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.14,<3.15",
    packages=find_packages(include=[f"{name}*" for name in PACKAGES]),
    package_data={
        "common.resources": ["sample/*"],
        "common.tagging": ["*.npz", "NOTICE"],
        "fofe_wsd.fast": ["*.npz", "*.md"],
        "experiments": ["configs/*.cfg", "results/*.*", "results/departures/*"],
    },
    entry_points={"console_scripts": ["wsd-tag = experiments.tag:command"]},
    install_requires=[
        "absl-py>=2.5,<3",
        "filelock>=4.7,<5",
        "importlib_resources>=7.1,<8",  # tensorflow-datasets needs it and doesn't say so
        "keras>=3.15.1,<3.17",
        "matplotlib>=3.11,<4",
        "msgpack>=1.1,<2",
        "nltk>=3.10,<4",
        "numpy>=2.4,<3",
        "pillow>=13,<14",
        "platformdirs>=4,<6",
        "scikit-learn>=1.9,<2",
        "scipy>=1.17,<2",
        "tensorboard>=2.22,<2.23",
        "tensorflow-datasets>=4.9.10,<5",
        f"tensorflow{TENSORFLOW}",
        "threadpoolctl>=3.5,<4",
        "tqdm>=4.70,<5",
    ],
    extras_require={
        "gpu": [f"tensorflow[and-cuda]{TENSORFLOW}"],
        # keras-hub 0.32 doesn't import with Keras 3.16.
        "accurate": [
            "huggingface_hub>=2.9,<3",
            "keras<3.16",
            "keras-hub>=0.32,<0.33",
            "safetensors>=0.8,<1",
            "tokenizers>=0.23,<1",
        ],
        "test": ["build", "hypothesis", "mypy", "pytest", "ruff"],
        "benchmark": ["torch==2.13.0"],
    },
)
