# `make PYTHON=/path/to/python` chooses one. Otherwise ops/find-python does.
BIN := .venv/bin

.PHONY: demo test test-slow lint

demo: .venv/run
	$(BIN)/pulse demo

# Many tests start Pulse as a child process. Compiled once, it starts quickly even where Python writes no bytecode.
test test-slow: .venv/test
	$(BIN)/python -m compileall -q canon adapters pulse
	$(BIN)/pytest -q -n auto --dist worksteal -m "$(if $(filter test,$@),not )slow"

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Also when .venv is there but was made with a Python that does not fit, or was left half made.
.venv/fits:
	@if [ ! -x $(BIN)/pip ] || ! sh ops/find-python $(BIN)/python >/dev/null 2>&1; then \
		python=$$(sh ops/find-python $(if $(PYTHON),"$(PYTHON)")) && "$$python" -m venv --clear .venv; \
	fi
	@touch $@

.venv/run: pyproject.toml constraints.txt | .venv/fits
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/test .venv/lint: pyproject.toml constraints.txt | .venv/fits
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[test,$(@F)]'
	touch $@
