PYTHON ?= python3
BIN := .venv/bin
CATALOGUES := $(wildcard locale/*/LC_MESSAGES/*.po hns/locale/*/LC_MESSAGES/*.po)
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4
# The checks load the settings, which must not touch a real installation.
SCRATCH := HNS_HOME=$(CURDIR)/build/home
# Tests start hundreds of processes, which would each compile the source where Python is told to write no bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint pytest test-recovery test-postgresql test-install test-conformance bench soak messages requirements

run: .venv/.run
	HNS_HOME=$${HNS_HOME:-$(CURDIR)/.hns} $(BIN)/hns serve --demo

# Side by side, since mypy uses one core only.
test: .venv/.dev
	$(MAKE) --no-print-directory --jobs=2 lint pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/hns manage makemigrations --check --dry-run

# One process more than there are cores, since these tests often wait for a worker or a page.
pytest: .venv/.compiled
	$(PYTEST) --dist=worksteal --numprocesses=$$(($$(nproc) + 1))

# File by file, since the tests of a file share installations that each process would have to set up.
test-recovery: .venv/.compiled
	$(PYTEST) --dist=loadfile -m recovery

test-postgresql: .venv/.compiled
	TEST_DATABASE=postgresql $(PYTEST) --dist=loadfile -m "postgresql and not conformance"

test-install: .venv/.dev
	$(BIN)/pytest -m install tests/test_install.py

test-conformance: .venv/.compiled
	cd tests/conformance && npm ci --silent --ignore-scripts
	$(PYTEST) --dist=worksteal -m conformance tests/conformance

bench: .venv/.compiled
	$(BIN)/python -m benchmarks.calls.run
	$(BIN)/python -m benchmarks.declared.run

soak: .venv/.compiled
	$(BIN)/python -m benchmarks.soak.run

messages: .venv/.dev
	$(BIN)/python tools/messages.py

requirements: .venv/.dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --extra dev --extra bench \
		-c requirements.txt pyproject.toml -o requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installing the project compiles its translations.
.venv/.run: requirements.txt pyproject.toml $(CATALOGUES) | $(BIN)/python
	$(BIN)/python -m pip install -q -r requirements.txt -e .
	touch $@

.venv/.dev: requirements-dev.txt .venv/.run
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	touch $@

# Once, rather than in each process of the first run. A test that cannot be collected is left for that run to report.
.venv/.compiled: .venv/.dev
	$(BIN)/python -m compileall -q hns apps hns_site
	-$(BIN)/pytest --collect-only -qq >$@
