PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint format schemas pins bench chaos

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --quiet \
		--constraint constraints.txt --group dev --editable .
	touch $@

demo: install
	$(BIN)/kyc demo

test: install
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null ||\
		 $(BIN)/playwright install chromium
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format --quiet .
	$(BIN)/ruff check --fix --quiet --output-format concise .

schemas: install
	$(BIN)/kyc schemas schemas

pins:
	$(BIN)/uv pip compile --quiet pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

bench: install
	$(BIN)/python -m bench

chaos: install
	$(BIN)/python -m tests.chaos --applications 10000
