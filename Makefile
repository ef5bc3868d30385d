PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: quickstart install data test lint reproduce accurate fast benchmark

quickstart: install
	$(BIN)/python -m experiments.quickstart $(FLAGS)

install: .venv/installed

.venv/installed: setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[test]'
	touch $@

.venv/accurate-installed: .venv/installed
	$(INSTALL) --editable '.[accurate]'
	touch $@

.venv/benchmark-installed: .venv/accurate-installed
	$(INSTALL) --editable '.[benchmark]'
	touch $@

# pywsd needs an older NLTK than we do.
.venv/pywsd/installed: | .venv/installed
	$(PYTHON) -m venv .venv/pywsd
	.venv/pywsd/bin/pip install --quiet pywsd==1.2.5 nltk==3.8.1
	touch $@

data: install
	$(BIN)/python -m experiments.prepare_data $(FLAGS)

test: install
	$(BIN)/python -m pytest -q $(FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: .venv/accurate-installed
	$(BIN)/python -m experiments.reproduce $(FLAGS)

accurate fast: .venv/accurate-installed
	$(BIN)/python -m experiments.prepare_data
	$(BIN)/python -m experiments.reproduce --rows=$@ $(FLAGS)

benchmark: .venv/benchmark-installed .venv/pywsd/installed
	$(BIN)/python -m experiments.benchmark $(FLAGS)
