PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

SIZE ?= small

# Many tests start a process that imports torch, which takes several times as long without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-slow test-all test-lowest lint bench paper gpu

help:
	@echo "make demo         train on the synthetic sample and show links and substitutes"
	@echo "make test         run the quick tests"
	@echo "make test-all     run the slow tests too; those on real data need EMBEDALIGN_DATA"
	@echo "make test-lowest  run the quick tests on the lowest versions that pyproject.toml allows, but for torch"
	@echo "make lint         run ruff, mypy and import-linter"
	@echo "make bench        measure speed and AER beside the peers (needs EMBEDALIGN_DATA)"
	@echo "make paper        rebuild the paper's tables; SIZE=large wants a GPU (needs EMBEDALIGN_DATA)"
	@echo "make gpu          run the tests and benchmarks that need a GPU"

demo: .venv/installed
	$(BIN)/python -m pyro_embedalign.demo

test: .venv/installed
	$(BIN)/python $(PYTEST) -m "not slow"

test-slow: .venv/installed
	$(BIN)/python $(PYTEST) -m slow

test-all: test test-slow

test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/python $(PYTEST) -m "not slow" --disable-warnings
	$(LOWEST)/bin/lint-imports --no-cache

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks.step
	$(BIN)/python -m benchmarks.ibm
	$(BIN)/python -m benchmarks.align
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.gpu
	$(BIN)/python -m benchmarks.filtering
	$(BIN)/python -m benchmarks.pairing
	$(BIN)/python -m benchmarks.lexicon
	$(BIN)/python -m benchmarks.spans
	$(BIN)/python -m benchmarks.markup
	$(BIN)/python -m benchmarks.review

paper: .venv/installed
	$(BIN)/python -m benchmarks.paper --size $(SIZE)

# The README's picture. It needs Graphviz's dot.
docs/model.svg: examples/tutorial.py .venv/installed
	$(BIN)/python -c "import runpy; runpy.run_path('$<')['graph'].render(outfile='$@', cleanup=True)"

# With $(PYTHON) and not .venv, whose pinned torch may be a CPU build. It needs ".[dev]".
gpu:
	$(PYTHON) -m pytest -m gpu
	$(PYTHON) -m benchmarks.gpu

# Most of the dependencies' modules are never imported, and compiling them is half of the time to install.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@

# Needs Python 3.11: some of the lowest versions have no wheels for a later one.
$(LOWEST)/installed: pyproject.toml constraints.txt .ci/lowest.py
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --no-compile --constraint constraints.txt \
		--constraint $(LOWEST)/constraints.txt --editable ".[dev]"
	touch $@
