BIN := .venv/bin

.PHONY: install demo test lint format schemas pins bench chaos

install: .venv/installed

# uv finds the Python in .python-version, or downloads it.
.venv/installed: pyproject.toml constraints.txt .python-version
	python3 -m venv .uv
	.uv/bin/pip install --quiet --constraint constraints.txt uv
	.uv/bin/uv venv --quiet --clear .venv
	.uv/bin/uv pip install --python $(BIN)/python --compile-bytecode --quiet \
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
	$(BIN)/uv pip compile --quiet pyproject.toml --group dev --universal --upgrade \
		--no-header --no-annotate --output-file constraints.txt

bench: install
	$(BIN)/python -m bench

chaos: install
	$(BIN)/python -m tests.chaos --applications 10000
