PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/run
	$(BIN)/pulse demo

# Many tests start Pulse as a child process. Compiled once, it starts quickly even where Python writes no bytecode.
test: .venv/test
	$(BIN)/python -m compileall -q canon adapters pulse
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/test .venv/lint: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[test,$(@F)]'
	touch $@
