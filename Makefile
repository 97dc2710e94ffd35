PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
TESTED := dev,anthropic,gemini,ollama,browser,python,mcp,community,studio

.PHONY: demo install test lint test-model test-live test-server bench docs

demo: $(VENV)/.installed
	$(BIN)/headway run "Who won the 2010 World Cup final?" --docs examples/library --model none

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.installed-dev $(VENV)/.installed-models
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Downloads a small real model and runs it on the CPU.
test-model: $(VENV)/.installed-dev $(VENV)/.installed-models
	$(BIN)/pytest -q -rP -m real_model

# Calls the real services, with the keys in your environment.
test-live: $(VENV)/.installed-dev
	$(BIN)/pytest -v -rs -m live

# Headway beside its peers, which are installed in .venv-bench the first time.
bench: $(VENV)/.installed
	@$(BIN)/python -m benchmarks.peers

# The reference, the pictures and the notebooks' outputs.
docs: $(VENV)/.installed-dev
	$(BIN)/python -m tests.docs.refresh
	$(BIN)/python -m notebooks.refresh

# Needs Python 3.12 and the programs of Postgres and Redis. .ci/server installs them.
SERVER_PYTHON ?= python3.12
SERVER_VENV ?= .venv-server
test-server: $(SERVER_VENV)/.installed-server
	$(SERVER_VENV)/bin/pytest -q -m server tests/server

$(SERVER_VENV)/.installed-server: pyproject.toml constraints.txt
	$(SERVER_PYTHON) -m venv $(SERVER_VENV)
	$(SERVER_VENV)/bin/pip install --quiet --disable-pip-version-check \
		--constraint constraints.txt --editable ".[server]" hypothesis pytest pytest-timeout
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$(TESTED)]"
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-models: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[local,semantic,test-model]"
	@touch $@
