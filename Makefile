PYTHON ?= python3
BIN := .venv/bin

.PHONY: help demo test lint bench

help:
	@echo "make demo   train on the synthetic sample and show links and substitutes"
	@echo "make test   run the tests"
	@echo "make lint   run ruff and mypy"
	@echo "make bench  measure speed and AER beside the peers (needs EMBEDALIGN_DATA)"

demo: .venv/installed
	$(BIN)/python -m pyro_embedalign.demo

test: .venv/installed
	$(BIN)/python -m pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks.step
	$(BIN)/python -m benchmarks.align

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
