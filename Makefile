PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: quickstart install data test lint reproduce benchmark

quickstart: install
	$(BIN)/python -m experiments.quickstart $(FLAGS)

install: .venv/installed

.venv/installed: setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[test]'
	touch $@

.venv/benchmark-installed: .venv/installed
	$(INSTALL) --editable '.[accurate,benchmark]'
	touch $@

data: install
	$(BIN)/python -m experiments.prepare_data $(FLAGS)

test: install
	$(BIN)/python -m pytest -q $(FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reproduce: install
	$(BIN)/python -m experiments.reproduce $(FLAGS)

benchmark: .venv/benchmark-installed
	$(BIN)/python -m experiments.benchmark $(FLAGS)
