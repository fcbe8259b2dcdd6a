# Every target does its own set-up, in .venv.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
# uv installs in seconds. `make UV=` uses pip all the same.
UV ?= $(shell uv --version >/dev/null 2>&1 && echo uv)
PIP := $(if $(UV),$(UV) pip install --python $(BIN)/python,$(BIN)/python -m pip install --disable-pip-version-check)
INSTALL := $(PIP) --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# Tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-fast lint bench conformance faults docs programs

demo: .venv/product
	@scripts/need nats-server
	$(BIN)/turnledger demo $(if $(MODEL),--model '$(MODEL)') $(if $(API_BASE),--api-base '$(API_BASE)')

test: .venv/tools programs
	$(PYTEST)

test-fast: .venv/tools
	$(PYTEST) -m 'not services and not conformance'

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools programs
	$(BIN)/python -m benchmarks $(ONLY)

conformance: .venv/tools programs
	@scripts/need iproute2
	$(BIN)/pytest -m conformance

faults: .venv/tools programs
	$(BIN)/python -m tests.faults

docs: .venv/product
	$(BIN)/python -m scripts.command_reference > docs/commands.md
	$(BIN)/python -m scripts.python_reference > docs/python-reference.md
	$(BIN)/turnledger schema > docs/event.schema.json

programs:
	@scripts/need nats-server postgresql chromium nginx nodejs curl docker-compose

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "turnledger needs Python 3.11 or later." >&2; exit 2; }
	@PYTHON=$(PYTHON) scripts/need python3-venv
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml hatch_build.py constraints.txt | $(BIN)/python
	@echo "Installing turnledger in .venv..."
	$(INSTALL) --editable .
	@touch $@

# Compiling every installed module would take longer than compiling those that the tests import.
.venv/tools: pyproject.toml hatch_build.py constraints.txt | $(BIN)/python
	@echo "Installing turnledger and its test tools in .venv..."
	$(INSTALL) --no-compile --editable '.[dev,agents,langchain]'
	@touch $@ .venv/product
