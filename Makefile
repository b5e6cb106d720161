PYTHON ?= python3
BIN := .venv/bin

SIZE ?= small

.PHONY: help demo test lint bench paper gpu

help:
	@echo "make demo   train on the synthetic sample and show links and substitutes"
	@echo "make test   run the tests"
	@echo "make lint   run ruff, mypy and import-linter"
	@echo "make bench  measure speed and AER beside the peers (needs EMBEDALIGN_DATA)"
	@echo "make paper  rebuild the paper's tables; SIZE=large wants a GPU (needs EMBEDALIGN_DATA)"
	@echo "make gpu    run the tests and benchmarks that need a GPU"

demo: .venv/installed
	$(BIN)/python -m pyro_embedalign.demo

test: .venv/installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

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

paper: .venv/installed
	$(BIN)/python -m benchmarks.paper --size $(SIZE)

# With $(PYTHON) and not .venv, whose pinned torch may be a CPU build. It needs ".[dev]" and psutil.
gpu:
	$(PYTHON) -m pytest -m gpu
	$(PYTHON) -m benchmarks.gpu

# Most of the dependencies' modules are never imported, and compiling them is half of the time to install.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@
