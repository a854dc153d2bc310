PYTHON ?= python3
BIN := .venv/bin
# Python compiles what it imports, which is a small part of what pip would.
INSTALL ?= $(BIN)/python -m pip install --no-compile

.PHONY: install demo test lint floors bench results

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

demo: install
	$(BIN)/prereg demo

# In the order of the files, since xdist's own would leave the slowest for last.
test: install
	$(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder

lint: install
	$(INSTALL) --quiet --constraint constraints.txt ruff 'pyright[nodejs]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

# The tests on the lowest version of each dependency that pyproject.toml allows.
floors: install
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/floors
	$(BIN)/uv pip install --quiet --python .venv/floors --resolution lowest-direct \
	  --editable '.[dask,readstat,scan,timestamp]'
	$(BIN)/uv pip install --quiet --python .venv/floors --editable '.[test]'
	.venv/floors/bin/python -m pytest -n auto

bench: install
	$(BIN)/python benchmarks/grid.py

results: install
	$(BIN)/python results/rebuild.py
