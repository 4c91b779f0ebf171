PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-clients lint install

demo: install
	@rm -rf .demo
	@$(BIN)/palace --palace .demo mine data-samples >&2
	@$(BIN)/palace --palace .demo wake-up

test: install
	$(BIN)/pytest -q -n auto

test-clients: install
	$(BIN)/python tests/clients/run.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".[dev]"
	@touch $@
