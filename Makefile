# Any Python will do here: it only installs uv, which finds or fetches the one that we need.
PYTHON ?= python3
VERSION := $(shell cat .python-version)
BIN := .venv/bin
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .uv/bin/uv)
OWN_UV := $(filter .uv/bin/uv,$(UV))
# Where Python may not write bytecode, every process would compile TensorFlow again.
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python \
  --constraint constraints.txt

.PHONY: quickstart install platform constraints data test lint reproduce accurate balanced fast benchmark

quickstart: install
	$(BIN)/python -m experiments.quickstart $(FLAGS)

install: .venv/installed

# These are the platforms that TensorFlow has wheels for; PyArrow sets the glibc version.
platform:
	@system="$$(uname -s) $$(uname -m) $$(getconf LONG_BIT 2>/dev/null)-bit"; \
	case "$$system" in \
	  "Linux x86_64 64-bit" | "Linux aarch64 64-bit") \
	    libc=$$(getconf GNU_LIBC_VERSION 2>/dev/null); system="$$system, $${libc:-no glibc}"; \
	    [ "$${libc#glibc 2.}" -ge 28 ] 2>/dev/null && exit ;; \
	  "Darwin arm64 64-bit") \
	    release=$$(sw_vers -productVersion); system="macOS $$release"; \
	    [ "$${release%%.*}" -ge 12 ] && exit ;; \
	  MINGW* | MSYS* | CYGWIN*) \
	    echo "On Windows, use the commands in BUILD.md in place of make." >&2; exit 1 ;; \
	esac; \
	echo "Unsupported platform ($$system): the libraries need 64-bit Linux with glibc 2.28," \
	  "macOS 12 on Apple silicon, or Windows on x86-64." >&2; exit 1

# A system's Python may lack pip or venv, so either will do. They run outside this folder, where
# pyenv would obey .python-version and fail if it lacks that version.
.uv/bin/uv: | platform
	@echo "Installing uv into .uv"
	@home="$$PWD/.uv"; python=$$(command -v "$(PYTHON)"); \
	case "$$python" in /*) ;; *) python="$$PWD/$$python" ;; esac; cd /; \
	if "$$python" -m pip --version >/dev/null 2>&1; then \
	  PIP_ROOT_USER_ACTION=ignore \
	  "$$python" -m pip install --quiet --upgrade --only-binary=uv --target "$$home" uv; \
	elif "$$python" -m venv "$$home" >/dev/null 2>&1; then \
	  "$$home/bin/python" -m pip install --quiet --only-binary=uv uv; \
	else \
	  echo "$(PYTHON) is missing, or has neither pip nor venv; install uv: https://docs.astral.sh/uv" >&2; \
	  exit 1; \
	fi

# An environment of another Python, or one that doesn't start, is out of date.
FOUND := $(shell $(BIN)/python -c 'import sysconfig as s; print(s.get_python_version())' 2>/dev/null)
ifneq ($(FOUND),$(VERSION))
.PHONY: .venv/pyvenv.cfg
endif

.venv/pyvenv.cfg: | platform $(OWN_UV)
	@if [ -L .venv ] || { [ ! -f $@ ] && [ -n "$$(ls -A .venv 2>/dev/null)" ]; }; then \
	  echo ".venv is a link, or not a virtual environment; move it away." >&2; exit 1; \
	fi
	$(UV) venv --quiet --clear --seed --python $(VERSION) .venv

.venv/installed: .venv/pyvenv.cfg setup.py constraints.txt | $(OWN_UV)
	$(INSTALL) --editable '.[test]'
	@touch $@

.venv/accurate-installed: .venv/installed
	$(INSTALL) --editable '.[accurate]'
	@touch $@

.venv/jax-installed: .venv/installed
	$(INSTALL) --editable '.[jax]'
	@touch $@

.venv/spacy-installed: .venv/installed
	$(INSTALL) --editable '.[spacy]'
	@touch $@

.venv/benchmark-installed: .venv/accurate-installed
	$(INSTALL) --editable '.[benchmark]'
	@touch $@

# pywsd 1.3 must download another wordnet, and later NLTKs need data that conda-forge lacks.
.venv/pywsd/installed: | .venv/installed
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .venv/pywsd
	$(UV) pip install --quiet --python .venv/pywsd/bin/python pywsd==1.2.5 nltk==3.8.1
	@touch $@

constraints: | $(OWN_UV)
	$(UV) pip compile --quiet --upgrade --universal --python-version $(VERSION) --no-annotate \
	  --extra test --extra accurate --extra benchmark --extra jax --extra spacy \
	  --custom-compile-command 'make constraints' --output-file constraints.txt setup.py

data: install
	$(BIN)/python -m experiments.prepare_data $(FLAGS)

test: install
	$(BIN)/python -m pytest -q --numprocesses=auto --maxprocesses=4 --dist=loadfile $(FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

reproduce: .venv/accurate-installed
	$(BIN)/python -m experiments.reproduce $(FLAGS)

accurate balanced fast: .venv/accurate-installed
	$(BIN)/python -m experiments.prepare_data
	$(BIN)/python -m experiments.reproduce --rows=$@ $(FLAGS)

benchmark: .venv/benchmark-installed .venv/pywsd/installed
	$(BIN)/python -m experiments.benchmark $(FLAGS)
