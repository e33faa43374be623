PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint pins

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/minie demo --out results/demo --force

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins hold for every supported Python. Add --upgrade to move them all.
pins: install
	$(BIN)/uv pip compile pyproject.toml --extra app --extra cluster --extra dev --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.txt
