PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench results

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

demo: install
	$(BIN)/prereg demo

test: install
	$(BIN)/python -m pytest -n auto

lint: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt ruff 'pyright[nodejs]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

bench: install
	$(BIN)/python benchmarks/grid.py

results: install
	$(BIN)/python results/rebuild.py
