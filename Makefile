# Needs Python 3.11 or newer. Every target sets up what it uses in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps

.PHONY: demo test test-slow test-all lint format pins install

demo: .venv/runtime  # make demo [URL=https://example.com/docs/]
	@$(BIN)/python -m demo $(if $(URL),"$$URL")

PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal
test: .venv/dev
	$(PYTEST) -m "not slow"

test-slow: .venv/dev
	$(PYTEST) -m slow

test-all: .venv/dev
	$(PYTEST)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install: .venv/runtime  # puts the command at .venv/bin/sitekb

# One resolution feeds all three files, so the functions run on the versions that were tested.
EXPORT := $(BIN)/uv export --quiet --frozen --no-hashes --no-header --no-annotate --no-emit-project
CLI_ONLY := awscrt jinja2 rich typer
PINNED := echo "\# Written by make pins."
pins: | $(BIN)/python
	$(INSTALL) uv==0.14.0
	$(BIN)/uv lock --quiet --upgrade
	{ $(PINNED); $(EXPORT) --no-dev; } > requirements.txt
	{ $(PINNED); $(EXPORT) --all-extras; } > requirements-dev.txt
	{ $(PINNED); echo ./sam/package; $(EXPORT) --no-dev $(CLI_ONLY:%=--prune %); } \
		> sam/function/requirements.txt
	rm uv.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "sitekb needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.13"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/runtime: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing sitekb into .venv" >&2
	@$(INSTALL) -r requirements.txt -e .
	@touch $@

.venv/dev: requirements-dev.txt .venv/runtime
	@echo "Installing the development tools into .venv" >&2
	@$(INSTALL) -r requirements-dev.txt
	@touch $@
